"""The two functions that face the internet."""

"""HTTP to the servers that a config names."""

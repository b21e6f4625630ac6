"""The tools that hosted agents call."""

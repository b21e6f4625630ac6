"""Reports on what agents read."""

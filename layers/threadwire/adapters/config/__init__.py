"""Reading a config from its files."""

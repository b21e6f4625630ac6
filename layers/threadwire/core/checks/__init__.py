"""The rules of a config that reach beyond one field."""

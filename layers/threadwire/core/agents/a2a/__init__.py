"""The A2A protocol without its I/O: bytes to events, and requests to JSON."""

"""Slack without its I/O: reading its messages, rendering ours, and staying within its limits."""

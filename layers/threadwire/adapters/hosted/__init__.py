"""Moved to `threadwire.usecases.hosted`."""

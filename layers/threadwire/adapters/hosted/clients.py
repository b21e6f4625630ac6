"""Moved to `threadwire.adapters.aws.regional`."""

from threadwire.adapters.aws.regional import client

__all__ = ["client"]

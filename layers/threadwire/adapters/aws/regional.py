"""Clients for the AWS services that agents use, which may be in another Region."""

import functools
import threading
from typing import Any

from threadwire.adapters.aws import clients
from threadwire.core.base import limits

_lock = threading.Lock()  # a botocore session cannot make two clients at once


@functools.cache
def client(service: str, region: str | None, seconds: float) -> Any:
    """It never repeats a request, since a tool may not run twice."""
    connect_time = min(seconds, limits.AGENT_CONNECT_TIME)
    with _lock:
        return clients.client(service, region, connect_timeout=connect_time, read_timeout=seconds, attempts=1)

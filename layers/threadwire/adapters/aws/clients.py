"""AWS clients. They come from botocore, since importing boto3 only adds to a cold start."""

import gc
from functools import cache
from typing import Any

# This import is most of a cold start, and all that it makes lives for good, so the collector need not look at it.
gc.disable()
try:
    import botocore.session
    from botocore.config import Config
finally:
    gc.freeze()
    gc.enable()


@cache
def session() -> botocore.session.Session:
    return botocore.session.get_session()


def client(
    service: str, region: str | None = None, *, connect_timeout: float = 1, read_timeout: float = 3, attempts: int = 4
) -> Any:
    """The defaults wait a minute for one answer, longer than a lease or Slack's patience."""
    config = Config(
        connect_timeout=connect_timeout,
        read_timeout=read_timeout,
        retries={"mode": "standard", "total_max_attempts": attempts},
        parameter_validation=False,
        tcp_keepalive=True,
    )
    return session().create_client(service, region, config=config)


def edge_client(service: str) -> Any:
    """For the functions that face the internet. Slack waits 3 s, so their calls give up sooner than others'."""
    return client(service, read_timeout=1, attempts=2)

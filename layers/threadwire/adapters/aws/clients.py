"""AWS clients. The workers use boto3. The edge uses botocore alone, since its cold start counts against Slack's 3 s."""

import gc
from functools import cache
from typing import Any

# This import is most of a cold start, and nothing that it makes is ever freed, so the collector need not scan it.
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


@cache
def _boto3_session() -> Any:
    import boto3

    return boto3.Session(botocore_session=session())


def client(
    service: str, region: str | None = None, *, connect_timeout: float = 1, read_timeout: float = 3, attempts: int = 4
) -> Any:
    return _boto3_session().client(service, region, config=_config(connect_timeout, read_timeout, attempts))


def edge_client(service: str) -> Any:
    """For the functions that face the internet. Slack waits 3 s, so their calls give up sooner than others'."""
    return session().create_client(service, config=_config(connect_timeout=1, read_timeout=1, attempts=2))


def _config(connect_timeout: float, read_timeout: float, attempts: int) -> Config:
    """The SDK's defaults wait a minute for one answer, which is longer than a lease lasts."""
    return Config(
        connect_timeout=connect_timeout,
        read_timeout=read_timeout,
        retries={"mode": "standard", "total_max_attempts": attempts},
        parameter_validation=False,
        tcp_keepalive=True,
    )

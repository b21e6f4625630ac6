"""Wiring for `threadwire apply`."""

import os

from threadwire.adapters.aws import clients
from threadwire.adapters.aws.config_bucket import BUCKET, DEPLOY, ConfigBucket
from threadwire.usecases.base.live_config import LiveConfig
from threadwire.usecases.base.services import Services


def archive() -> ConfigBucket:
    return ConfigBucket(lambda: clients.client("s3", attempts=2), os.environ[BUCKET])


def follow(services: Services) -> LiveConfig | None:
    """None in the sandbox, which restarts its functions when a config file changes."""
    if not (deploy := os.environ.get(DEPLOY)):
        return None
    live = LiveConfig(deploy, services.config, services.controls, archive(), services.runtime, services.telemetry)
    services.latest_config = live.latest
    return live

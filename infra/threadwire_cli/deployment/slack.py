"""Calling a deployment's Slack from this machine, with a token that is not stored."""

from typing import Any, NamedTuple

import httpx

from threadwire.adapters.slack.web_api import DEFAULT_URL, WebApi
from threadwire.core.base import resources
from threadwire.core.base.ports import Json
from threadwire_cli.deployment.base import Deployment


class _Token(NamedTuple):
    """Stands in for the secrets that `WebApi` reads its token from."""

    value: str

    def get(self, path: str, *, fresh: bool = False) -> str:
        return self.value


def call(target: Deployment, token: str, method: str, **arguments: Any) -> Json:
    """Raises `SlackError`."""
    url = target.environment.get(resources.SLACK_API, DEFAULT_URL).rstrip("/") + "/"
    with httpx.Client(trust_env=not target.is_local) as http:
        return WebApi(http, url, _Token(token), "").call(method, **arguments)

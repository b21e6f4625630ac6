"""Asking a deployment's Slack about a token that is not stored yet."""

import httpx

from threadwire.adapters.slack.web_api import DEFAULT_URL
from threadwire.core.base import limits, resources
from threadwire.core.base.text import one_line
from threadwire.core.slack.errors import SlackError
from threadwire_cli.deployment.base import Deployment


class TokenRefused(Exception):
    """The message is Slack's reason."""


class SlackUnreachable(Exception):
    """Slack said nothing about the token."""


def bot_of(target: Deployment, token: str) -> str:
    """The bot and the workspace that the token belongs to."""
    url = target.environment.get(resources.SLACK_API, DEFAULT_URL).rstrip("/") + "/auth.test"
    headers = {"Authorization": f"Bearer {token}"}
    try:
        response = httpx.post(url, headers=headers, timeout=limits.SLACK_CALL_TIME, trust_env=not target.is_local)
        reply = response.raise_for_status().json()
    except httpx.HTTPError, ValueError:
        raise SlackUnreachable from None
    if not isinstance(reply, dict) or "ok" not in reply:
        raise SlackUnreachable
    if not reply["ok"]:
        code = one_line(str(reply.get("error")))
        raise SlackUnreachable if SlackError(code).passes_by_itself else TokenRefused(code)
    return f"@{reply.get('user')} in {reply.get('team')}"

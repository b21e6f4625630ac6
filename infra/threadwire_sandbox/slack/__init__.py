"""A strict stand-in for Slack. `Workspace` is the whole of it in memory; `server` puts it on HTTP."""

from threadwire_sandbox.slack.api import BOT_TOKEN, Call
from threadwire_sandbox.slack.directory import (
    ALERT_BOT,
    ALERTS,
    APP,
    APPROVERS,
    BOT_ID,
    BOT_USER,
    CHANNEL,
    DEVELOPER,
    DM,
    ENGINEER,
    EXTERNAL,
    GUEST,
    LEAD,
    OTHER_TEAM,
    OUTSIDER,
    TEAM,
)
from threadwire_sandbox.slack.manifests import CONFIGURATION_TOKEN
from threadwire_sandbox.slack.messages import Button, Message
from threadwire_sandbox.slack.workspace import Posted, Workspace

__all__ = [
    "ALERTS",
    "ALERT_BOT",
    "APP",
    "APPROVERS",
    "BOT_ID",
    "BOT_TOKEN",
    "BOT_USER",
    "CHANNEL",
    "CONFIGURATION_TOKEN",
    "DEVELOPER",
    "DM",
    "ENGINEER",
    "EXTERNAL",
    "GUEST",
    "LEAD",
    "OTHER_TEAM",
    "OUTSIDER",
    "TEAM",
    "Button",
    "Call",
    "Message",
    "Posted",
    "Workspace",
]

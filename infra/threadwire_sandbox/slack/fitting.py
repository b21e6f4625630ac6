"""Giving the stand-in the channels, groups and people that a config names."""

from threadwire.core.config import Config
from threadwire_sandbox.slack.directory import ENGINEER, LEAD
from threadwire_sandbox.slack.workspace import Workspace


def fit_to_config(workspace: Workspace, config: Config) -> None:
    """What the workspace already has stays as it is."""
    groups = [*config.connection.spec.direct_messages.allowed_groups]
    with workspace.lock:
        if config.connection.spec.agent_view:
            workspace.declare_agent()
        for binding in config.bindings():
            chat = binding.spec.chat
            for number, channel in enumerate(chat.channel_ids, 1):
                if channel not in workspace.channels:
                    workspace.add_channel(channel, binding.metadata.name + (f"-{number}" if number > 1 else ""))
            for mention in chat.mentions:
                if mention.user not in workspace.users:
                    workspace.add_user(mention.user, mention.name)
            groups += binding.spec.interactions.approver_groups
        for group in groups:
            workspace.groups.setdefault(group, [ENGINEER, LEAD])

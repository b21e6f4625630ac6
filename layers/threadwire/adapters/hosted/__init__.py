"""Moved to `threadwire.bootstrap.hosted`."""

from threadwire.bootstrap import hosted
from threadwire.usecases.hosted.agent import HostedAgent


def open_hosted(config, binding, conversation, services):  # type: ignore[no-untyped-def]
    return hosted.open_agent(services, binding, conversation)


def examine(config, binding, services):  # type: ignore[no-untyped-def]
    return hosted.examine_agent(services, binding)


__all__ = ["HostedAgent", "examine", "open_hosted"]

"""What a deployment is told to do: the kinds of resource, and the checked whole. Their rules are in `checks`."""

from threadwire.core.config.backend import AgentBackend
from threadwire.core.config.binding import Binding
from threadwire.core.config.catalog import Config
from threadwire.core.config.connection import ChatConnection
from threadwire.core.config.faults import ConfigError
from threadwire.core.config.trigger import Trigger

__all__ = ["AgentBackend", "Binding", "ChatConnection", "Config", "ConfigError", "Trigger"]

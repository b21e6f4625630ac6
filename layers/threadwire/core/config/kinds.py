"""The kinds of resource. A new kind needs a `Resource` subclass of its name, a row here, and rules in `checks`."""

from importlib import import_module

from threadwire.core.config.resource import Resource

# Modules by name, so that a function imports only the kinds that it meets.
KINDS = {
    "ChatConnection": "threadwire.core.config.connection",
    "AgentBackend": "threadwire.core.config.backend",
    "Binding": "threadwire.core.config.binding",
    "Agent": "threadwire.core.config.agent",
    "Tool": "threadwire.core.config.tool",
}


def model_of(kind: str) -> type[Resource]:
    model: type[Resource] = getattr(import_module(KINDS[kind]), kind)
    return model

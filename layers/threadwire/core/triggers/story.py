"""The earlier home of `episode_of`."""

from threadwire.core.triggers.updates import episode_of

__all__ = ["episode_of"]

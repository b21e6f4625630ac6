"""The rest of the config, as one resource's checks see it."""

from threadwire.core.config.resource import Scope

__all__ = ["Scope"]

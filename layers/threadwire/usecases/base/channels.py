"""The Bindings that serve a channel."""

from contextlib import suppress

from threadwire.core.base import limits
from threadwire.core.base.records import Conflict, Save
from threadwire.core.chat.errors import ChatError
from threadwire.core.config import Binding
from threadwire.core.thread.grants import ChannelGrant, refuses_sharing
from threadwire.usecases.base.services import Services


def bindings_of(services: Services, channel: str, *, is_shared: bool = False) -> list[Binding]:
    """The one with no handle is first. `is_shared` is what an event says of the channel."""
    found = named_bindings(services, channel)
    if not found and not services.chat.is_direct(channel) and (grant := read_grant(services, channel)):
        found = grant.served_by(services.config)
    return [binding for binding in found if not (is_shared and refuses_sharing(binding))]


def named_bindings(services: Services, channel: str) -> list[Binding]:
    """Those that the config alone gives it."""
    if services.chat.is_direct(channel):
        return list(filter(None, [services.config.direct_message_binding()]))
    return services.config.bindings_by_id(channel)


def read_grant(services: Services, channel: str) -> ChannelGrant | None:
    if not services.config.has_name_patterns:
        return None

    def read() -> ChannelGrant | None:
        grant = services.store.get(ChannelGrant, ChannelGrant(channel=channel).key())
        if grant and ask_groups(services, grant):  # the config has come to name another group
            with suppress(Conflict):
                services.store.commit(Save(grant))
        return grant

    grant = services.cache.get(f"grant/{channel}", limits.SWITCH_CACHE, read)
    if not (grant and grant.served_by(services.config)):
        services.cache.forget(f"grant/{channel}")  # a new channel's first message comes right behind its grant
    return grant


def ask_groups(services: Services, grant: ChannelGrant) -> bool:
    """Look its adder up in each group that matters and has not been asked. False if that added nothing."""
    known = len(grant.groups)
    for group in grant.unasked_groups(services.config):
        try:
            grant.groups[group] = services.chat.is_in_any(grant.added_by, [group])
        except ChatError as error:
            if error.passes_by_itself:
                raise
    return len(grant.groups) > known

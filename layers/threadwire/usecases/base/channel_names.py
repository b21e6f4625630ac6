"""The names of channels, kept in the table: the chat allows few look-ups a minute, and every A2A turn wants one."""

from contextlib import suppress
from itertools import islice

from threadwire.core.base import limits
from threadwire.core.base.records import Conflict, Save
from threadwire.core.chat.errors import ChatError
from threadwire.core.thread.channel_name import ChannelName
from threadwire.usecases.base.services import Services


def name_of(services: Services, channel: str) -> str:
    """Empty if it is not known yet. A channel that the probes do not cover costs one call to the chat a day."""

    def read() -> str:
        known = _stored(services, channel)
        if services.runtime.now() - known.checked_at > (limits.DAY if known.name else limits.MINUTE):
            _refresh(services, known)
        return known.name

    key = f"channel name/{channel}"
    if not (name := services.cache.get(key, limits.PROFILE_CACHE, read)):
        services.cache.forget(key)  # another function may be asking right now
    return name


def refresh_names(services: Services) -> None:
    """For the probes, which so keep the channels that Bindings name from ever costing a turn that call."""
    bindings = (binding for binding in services.config.bindings() if not binding.spec.agent.agent_ref)
    channels = dict.fromkeys(channel for binding in bindings for channel in binding.spec.chat.channel_ids)
    stored = (_stored(services, channel) for channel in channels)
    stale = (known for known in stored if services.runtime.now() - known.checked_at > limits.PROFILE_CACHE)
    for known in islice(stale, limits.PROBE_SLACK_CALLS):
        _refresh(services, known)


def _stored(services: Services, channel: str) -> ChannelName:
    blank = ChannelName(channel=channel)
    return services.store.get(ChannelName, blank.key()) or blank


def _refresh(services: Services, known: ChannelName) -> None:
    """The time is stored first, so that of a hundred turns that start together only one asks."""
    with suppress(Conflict, ChatError):
        known.checked_at = services.runtime.now()
        services.store.commit(Save(known))
        if (name := services.chat.channel(known.channel).name) != known.name:
            known.name = name
            services.store.commit(Save(known))

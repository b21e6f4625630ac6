"""A channel was made, joined, renamed, shared or left: keep its grant true, and join it if a Binding asks for that."""

from contextlib import suppress

from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.edge import QueuedEvent
from threadwire.core.base.records import Delete, Save
from threadwire.core.chat import directions
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.ids import ThreadId
from threadwire.core.chat.messages import Incoming
from threadwire.core.config import Config
from threadwire.core.thread.grants import ChannelChange, ChannelGrant
from threadwire.usecases.base.batches import NotYet
from threadwire.usecases.base.channels import ask_groups
from threadwire.usecases.base.services import Services

_GRANT_ARRIVES_WITHIN = 4


def take_channel_change(services: Services, event: QueuedEvent) -> None:
    try:
        if services.config.has_name_patterns:
            _take(services, event)
    except ChatError as error:
        if error.passing:
            raise
        services.telemetry.log("channel_unreadable", error=error, channel=event.payload["channel"])


def why_unserved(services: Services, incoming: Incoming) -> str:
    """Why no Binding serves the channel of a message that is for us; empty if none was meant to."""
    config, channel = services.config, incoming.channel
    if config.bindings_by_id(channel):
        return directions.SHARED_CHANNEL
    if not config.has_name_patterns:
        return ""
    grant = services.store.get(ChannelGrant, ChannelGrant(channel=channel).key())
    if services.runtime.now() - incoming.at < _GRANT_ARRIVES_WITHIN and not (grant and _refusal(config, grant)):
        raise NotYet(1)  # a mention can invite the app, and then overtakes the news of that
    return _refusal(config, grant or ChannelGrant(channel=channel, name=_name_of(services, channel)), incoming)


def _refusal(config: Config, grant: ChannelGrant, incoming: Incoming | None = None) -> str:
    if grant.served_by(config) and not (incoming and incoming.is_in_shared_channel):
        return ""
    if grant.vouched_for(config):
        return directions.SHARED_CHANNEL
    return directions.NOT_VOUCHED_FOR if config.bindings_by_name(grant.name) else ""


def _name_of(services: Services, channel: str) -> str:
    with suppress(ChatError):
        return services.chat.channel(channel).name
    return ""


def _take(services: Services, event: QueuedEvent) -> None:
    payload, store = event.payload, services.store
    change, at = ChannelChange(payload["change"]), float(payload["ts"])
    blank = ChannelGrant(channel=payload["channel"], added_by=payload["user"], added_at=at)
    stored = store.get(ChannelGrant, blank.key())
    if stored and change is not ChannelChange.CHANGED and stored.added_at > at:
        return
    if change is ChannelChange.LEFT:
        if stored:
            store.commit(Delete(stored), _audit(event, stored, "left"))
    elif change is ChannelChange.CREATED:
        if services.config.bindings_by_name(payload["name"]):
            _join(services, event, stored or blank.model_copy(update={"joined_itself": True}))
    elif change is ChannelChange.CHANGED or (stored and stored.joined_itself and not blank.added_by):
        if stored:
            _record(services, event, _looked_at(services, stored))
    else:
        blank.revision = stored.revision if stored else None
        _record(services, event, _looked_at(services, blank))
        _tell_if_refused(services, blank)


def _tell_if_refused(services: Services, grant: ChannelGrant) -> None:
    is_named = services.config.bindings_by_id(grant.channel)
    if grant.added_by and not is_named and (sentence := _refusal(services.config, grant)):
        services.chat.whisper(ThreadId.of(grant.channel, "top"), grant.added_by, sentence, in_thread=False)


def _join(services: Services, event: QueuedEvent, grant: ChannelGrant) -> None:
    """The grant is stored first, since the chat's report of the join does not say who made the channel."""
    served = _looked_at(services, grant).served_by(services.config)
    if grant.joined_itself and any(binding.spec.chat.channels.join for binding in served):
        _record(services, event, grant)
        services.chat.join(grant.channel)


def _looked_at(services: Services, grant: ChannelGrant) -> ChannelGrant:
    """Events arrive in any order, so the channel is read as it is now."""
    channel = services.chat.channel(grant.channel)
    if not grant.name and grant.added_by:
        grant.by_full_member = services.chat.person(grant.added_by, max_age=0).is_full_member
    grant.name, grant.is_shared = channel.name, channel.is_shared
    ask_groups(services, grant)
    return grant


def _record(services: Services, event: QueuedEvent, grant: ChannelGrant) -> None:
    served = [binding.id for binding in grant.served_by(services.config)]
    services.store.commit(Save(grant), _audit(event, grant, "granted" if served else "refused", served))
    services.cache.forget(f"grant/{grant.channel}")


def _audit(event: QueuedEvent, grant: ChannelGrant, outcome: str, bindings: list[str] | None = None) -> Save:
    entry = AuditEntry(
        at=event.at,
        event="channel_checked",
        thread=grant.channel,
        binding=bindings[0] if bindings else "",
        person=grant.added_by,
        outcome=outcome,
        correlation_id=event.correlation_id,
        details={"change": event.payload["change"], "bindings": bindings or []},
    )
    return Save(entry, overwrite=True)

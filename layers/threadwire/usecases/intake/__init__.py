"""Deciding what an event means, recording that in one transaction, and waking its thread."""

from dataclasses import replace

from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.base.ports import QueueMessage
from threadwire.core.chat.buttons import Press
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.messages import Happening, Incoming
from threadwire.core.chat.shortcuts import Shortcut
from threadwire.core.config import Binding
from threadwire.core.thread.addressing import address
from threadwire.usecases import triggers
from threadwire.usecases.base.channels import bindings_of
from threadwire.usecases.base.inbox import read_head
from threadwire.usecases.base.services import Services
from threadwire.usecases.intake.channels import take_channel_change
from threadwire.usecases.intake.corrections import take_deletion, take_edit
from threadwire.usecases.intake.messages import take_message
from threadwire.usecases.intake.presses import take_press, take_sign_in


def take_in(services: Services, message: QueueMessage) -> None:
    event = QueuedEvent.loads(message.body)
    services.telemetry.correlate(event.correlation_id)
    _HANDLERS[event.source](services, event)


def _take_chat_event(services: Services, event: QueuedEvent) -> None:
    match services.chat.read_event(event):
        case Press() as press:
            take_press(services, press, event.at, event.correlation_id)
        case Shortcut() as shortcut:
            bindings = bindings_of(services, shortcut.channel)
            if triggers.admits_shortcut(services, shortcut, bindings):
                take_message(services, shortcut, bindings)
        case Incoming(is_ours=False) as incoming:
            _route(services, incoming)


def _route(services: Services, incoming: Incoming) -> None:
    bindings = bindings_of(services, incoming.channel, is_shared=incoming.is_in_shared_channel)
    if incoming.happening is Happening.DELETED:
        if bindings:
            take_deletion(services, incoming)
    elif not _is_by_a_person(services, incoming, bindings):
        for binding in _listening_to_bot(services, incoming, bindings):
            triggers.take_bot_message(services, incoming, binding)
    elif bindings or incoming.is_for_us:
        incoming = replace(incoming, bot_id="")
        if incoming.is_edit or incoming.revision_ts:
            take_edit(services, incoming, bindings)
        else:
            take_message(services, incoming, bindings)


def _listening_to_bot(services: Services, incoming: Incoming, bindings: list[Binding]) -> list[Binding]:
    """Those with a trigger for it, then the one that it addresses. The first to take the message has it."""
    if len(bindings) < 2:
        return bindings
    addressed = address(incoming, bindings, read_head(services, incoming.thread)).binding or bindings[0]
    return [
        *(binding for binding in bindings if _names_sender(binding, incoming) and binding is not addressed),
        addressed,
    ]


def _names_sender(binding: Binding, incoming: Incoming) -> bool:
    return any(trigger.from_ and trigger.from_.id == incoming.bot_id for trigger in binding.spec.chat.triggers)


def _is_by_a_person(services: Services, incoming: Incoming, bindings: list[Binding]) -> bool:
    """An app that posts for a person sends what a bot would, so only a look-up of the user tells them apart."""
    if not (incoming.user and incoming.bot_id):
        return bool(incoming.user)
    if not incoming.is_for_us and (not bindings or any(_names_sender(binding, incoming) for binding in bindings)):
        return False
    try:
        return services.chat.person(incoming.user).is_human
    except ChatError as error:
        if error.passes_by_itself:
            raise
        return False


_HANDLERS = {
    Source.MESSAGE: _take_chat_event,
    Source.PRESS: _take_chat_event,
    Source.SHORTCUT: _take_chat_event,
    Source.CHANNEL: take_channel_change,
    Source.SIGNED_IN: take_sign_in,
    Source.ALERT: triggers.take_alert,
    Source.ALARM: triggers.take_alarm,
    Source.SCHEDULE: triggers.take_manual_run,
    Source.POSTED: triggers.take_posted,
}

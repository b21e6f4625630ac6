"""Deciding what an event means, recording that in one transaction, and waking its thread."""

from dataclasses import replace

from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.base.ports import QueueMessage
from threadwire.core.chat.buttons import Press
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.messages import Happening, Incoming
from threadwire.core.config import Binding
from threadwire.usecases import triggers
from threadwire.usecases.base.services import Services
from threadwire.usecases.intake.corrections import take_deletion, take_edit
from threadwire.usecases.intake.messages import take_message
from threadwire.usecases.intake.presses import take_press


def take_in(services: Services, message: QueueMessage) -> None:
    event = QueuedEvent.loads(message.body)
    services.telemetry.correlate(event.correlation_id)
    _HANDLERS[event.source](services, event)


def _take_chat_event(services: Services, event: QueuedEvent) -> None:
    match services.chat.read_event(event):
        case Press() as press:
            take_press(services, press, event.at, event.correlation_id)
        case Incoming(is_ours=False) as incoming:
            _route(services, incoming)


def _route(services: Services, incoming: Incoming) -> None:
    binding = services.binding_of(incoming.channel)
    if incoming.happening is Happening.DELETED:
        if binding:
            take_deletion(services, incoming)
    elif not _is_by_a_person(services, incoming, binding):
        if binding:
            triggers.take_bot_message(services, incoming, binding)
    elif binding or incoming.is_for_us:
        incoming = replace(incoming, bot_id="")
        if incoming.is_edit or incoming.revision_ts:
            take_edit(services, incoming, binding)
        else:
            take_message(services, incoming, binding)


def _is_by_a_person(services: Services, incoming: Incoming, binding: Binding | None) -> bool:
    """An app that posts for a person sends what a bot would, so only a look-up of the user tells them apart."""
    if not (incoming.user and incoming.bot_id):
        return bool(incoming.user)
    senders = [trigger.from_.id for trigger in binding.spec.chat.triggers if trigger.from_] if binding else []
    if (incoming.bot_id in senders or not binding) and not incoming.is_for_us:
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
    Source.ALERT: triggers.take_alert,
    Source.ALARM: triggers.take_alarm,
    Source.SCHEDULE: triggers.take_manual_run,
    Source.POSTED: triggers.take_posted,
}

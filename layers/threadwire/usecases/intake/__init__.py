"""Deciding what an event means, recording that in one transaction, and waking its thread."""

from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.base.ports import QueueMessage
from threadwire.core.chat.buttons import Press
from threadwire.core.chat.messages import Incoming
from threadwire.usecases import triggers
from threadwire.usecases.base.services import Services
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
    if incoming.bot_id or not incoming.user:
        if binding:
            triggers.take_bot_message(services, incoming, binding)
    elif not binding:
        if incoming.is_for_us:
            take_message(services, incoming, None)
    elif not incoming.is_root or not triggers.take_person_post(services, incoming, binding):
        take_message(services, incoming, binding)


_HANDLERS = {
    Source.MESSAGE: _take_chat_event,
    Source.PRESS: _take_chat_event,
    Source.ALERT: triggers.take_alert,
    Source.ALARM: triggers.take_alarm,
    Source.POSTED: triggers.take_posted,
}

"""Deciding what an event means, recording that in one transaction, and waking its thread."""

from threadwire.core.base.ports import Json, QueueMessage
from threadwire.core.thread.routing import Incoming, binding_of
from threadwire.usecases import triggers
from threadwire.usecases.base.services import Services
from threadwire.usecases.intake.messages import take_message
from threadwire.usecases.intake.presses import take_press


def take_in(services: Services, queued: Json, delivery: QueueMessage) -> None:
    match queued["source"]:
        case "message":
            _route(services, _incoming(services, queued))
        case "press":
            take_press(services, queued["payload"], queued["at"], queued["id"])
        case "alert":
            triggers.take_alert(services, queued)
        case "alarm":
            triggers.take_alarm(services, queued)
        case "posted":
            triggers.take_posted(services, queued)
        case source:
            raise ValueError(f"no such source: {source}")


def _incoming(services: Services, queued: Json) -> Incoming:
    payload = queued["payload"]
    event = payload["event"]
    is_edit = event.get("subtype") == "message_changed"
    return Incoming(
        channel=event["channel"],
        message=event["message"] if is_edit else event,
        is_edit=is_edit,
        is_shared=payload["shared"],
        us=services.directory.us(payload["installation"]),
        at=queued["at"],
        correlation_id=queued["id"],
        edit_ts=event["ts"] if is_edit else "",
        is_late=payload.get("late", False),
    )


def _route(services: Services, incoming: Incoming) -> None:
    if incoming.user == incoming.us.user:
        return
    binding = binding_of(services.config, incoming.channel)
    if incoming.bot_id or incoming.user in ("", "USLACKBOT"):
        if binding:
            triggers.take_bot_message(services, incoming, binding)
    elif not binding:
        if incoming.is_for_us:
            take_message(services, incoming, None)
    elif incoming.ts != incoming.root or not triggers.take_person_post(services, incoming, binding):
        take_message(services, incoming, binding)

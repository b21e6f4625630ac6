"""A batch from a FIFO queue: what fails comes back soon, and so does all that follows it in its group."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from threadwire.core.base import limits
from threadwire.core.base.ports import QueueMessage
from threadwire.core.base.resources import QueueName
from threadwire.core.base.waits import backoff
from threadwire.core.chat.errors import ChatError
from threadwire.usecases.base.services import Services

Handler = Callable[[Services, QueueMessage], None]


def handle_batch(services: Services, queue: QueueName, batch: Sequence[QueueMessage], handle: Handler) -> list[str]:
    """The ids of the messages that must come back."""
    failed: list[QueueMessage] = []
    for delivery in batch:
        is_late = delivery is not batch[0] and services.runtime.now() > delivery.deadline - limits.SLACK_CALL_TIME
        is_held_up = any(earlier.group == delivery.group for earlier in failed)
        wait = 0 if is_late or is_held_up else _attempt(services, queue, delivery, handle)
        if wait is not None:
            failed.append(delivery)
            with suppress(Exception):  # it comes back anyway, only later
                services.queues.hide(queue, delivery.receipt, wait)
    return [delivery.id for delivery in failed]


def _attempt(services: Services, queue: QueueName, delivery: QueueMessage, handle: Handler) -> int | None:
    """None once it is handled, else the seconds until it is tried again."""
    try:
        services.telemetry.correlate("")
        handle(services, delivery)
    except Exception as error:
        services.telemetry.log("message_failed", error=error, group=delivery.group, receives=delivery.receives)
        # A runner that failed still holds its lease, and a wake-up that met it would be dropped.
        wait = backoff(delivery.receives, 1 if queue == "intake" else limits.VISIBILITY, limits.MINUTE)
        return round(max(wait, error.retry_after if isinstance(error, ChatError) else 0))
    return None

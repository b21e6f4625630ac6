"""A batch from a FIFO queue: what fails comes back soon, and so does all that follows it in its group."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from threadwire.core.base import limits
from threadwire.core.base.edge import URGENT_GROUPS
from threadwire.core.base.ports import QueueMessage
from threadwire.core.base.waits import backoff
from threadwire.core.chat.errors import ChatError
from threadwire.usecases.base.services import Services

Handler = Callable[[Services, QueueMessage], None]


class NotYet(Exception):
    """Nothing is wrong, but the message should come back in `seconds`."""

    def __init__(self, seconds: int) -> None:
        super().__init__(seconds)
        self.seconds = seconds


def handle_batch(services: Services, batch: Sequence[QueueMessage], handle: Handler) -> list[str]:
    """The ids of the messages that must come back. Stops and presses go first."""
    failed: list[QueueMessage] = []
    for number, message in enumerate(sorted(batch, key=lambda message: not message.group.startswith(URGENT_GROUPS))):
        is_late = number > 0 and services.runtime.now() > message.deadline - limits.SLACK_CALL_TIME
        is_held_up = any(earlier.group == message.group for earlier in failed)
        wait = 0 if is_late or is_held_up else _attempt(services, message, handle)
        if wait is not None:
            failed.append(message)
            with suppress(Exception):  # it comes back anyway, only later
                services.queues.hide(message.queue, message.receipt, wait)
    return [message.id for message in failed]


def _attempt(services: Services, message: QueueMessage, handle: Handler) -> int | None:
    """None once it is handled, else the seconds until it is tried again."""
    services.telemetry.correlate("")
    try:
        services.refresh_config()
        handle(services, message)
    except NotYet as wait:
        return wait.seconds
    except Exception as error:
        services.telemetry.log("message_failed", error=error, group=message.group, receives=message.receives)
        # A runner that failed still holds its lease, and a wake-up that met it would be dropped.
        wait_at_least = backoff(message.receives, 1 if message.queue == "intake" else limits.VISIBILITY, limits.MINUTE)
        return round(max(wait_at_least, error.retry_after if isinstance(error, ChatError) else 0))
    return None

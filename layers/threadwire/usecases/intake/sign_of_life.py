"""Showing a person at once that their message was taken. In a storm it may be long before a runner can."""

from threadwire.core.base.assumptions import Assumption
from threadwire.core.base.pending import Pending
from threadwire.core.chat.ids import ThreadId
from threadwire.usecases.base.services import Services

STATUS = "has your message"  # after the app's name
NOTE = "I have your message. Many people are asking just now, so the answer may take a little longer."
_LONGEST_WAIT = 0.25  # a slow chat must not hold up the rest of the batch


def show_heard(services: Services, thread: ThreadId, user: str, *, in_thread: bool) -> None:
    """Call it after the wake-up is sent, so that it delays no turn. It is tried once, and never raises."""

    def show() -> None:
        is_drawn = services.chat.show_status(thread, STATUS) and Assumption.STATUS not in services.controls().failed
        # Outside a storm the reaction is sign enough, and a note for every message would be noise.
        if not is_drawn and services.open_publisher().is_short_of_reactions():
            services.chat.whisper(thread, user, NOTE, in_thread=in_thread)

    Pending(services.runtime, show).wait(_LONGEST_WAIT)

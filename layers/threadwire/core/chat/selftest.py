"""The port through which `threadwire selftest` tries the chat platform."""

from typing import Protocol

from threadwire.core.base.assumptions import Assumption, Trial
from threadwire.core.chat.ids import ThreadId


class ChatSelfTest(Protocol):
    def begin(self, channel: str) -> ThreadId:
        """A new thread to try things in. Those of tests that were cut off are deleted. Raises `ChatError`."""

    def try_out(self, assumption: Assumption, thread: ThreadId) -> Trial: ...

    def end(self, thread: ThreadId) -> None:
        """Delete the thread's first message, and all that the app put under it. Raises `ChatError`."""

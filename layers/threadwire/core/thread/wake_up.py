"""The message on the queues that wake a thread. It only names the thread, so a late or repeated one is harmless.

The edge imports this, so it stays clear of pydantic.
"""

import json
from typing import NamedTuple

from threadwire.core.base.formats import FORMAT, check_format


def first_group(thread: str) -> str:
    """The FIFO group of a thread's wake-ups, until a sweep has had to wake it."""
    return f"{thread}/0"


class WakeUp(NamedTuple):
    thread: str
    repair: bool = False  # a runner that had lost the thread may have written to the chat, so check every post
    has_slot: bool = False  # the thread was waiting for a slot, and has been handed one
    is_drill: bool = False  # of `threadwire selftest`: the first runner is to walk away

    def dumps(self) -> str:
        drill = {"drill": True} if self.is_drill else {}
        return json.dumps({"v": FORMAT, "thread": self.thread, "repair": self.repair, "slot": self.has_slot} | drill)

    @classmethod
    def loads(cls, body: str) -> WakeUp:
        message = json.loads(body)
        check_format(message["v"], "a message")
        return cls(message["thread"], message["repair"], message.get("slot", False), "drill" in message)

"""An outage longer than the queue's own retries must not lose an event. After a day it is left to an operator."""

from threadwire.core.base import limits
from threadwire.core.base.edge import QueuedEvent
from threadwire.core.base.formats import NewerFormat
from threadwire.core.base.ports import Queues, Runtime

_READS = 50
# A FIFO group waits behind its first message. So an event that keeps failing is replayed apart from the new events of
# its thread, and an expired one is kept apart from the dead letters that are still to be replayed.
_REPLAYED, _EXPIRED = "/replayed", "expired"


def replay_dead_letters(queues: Queues, runtime: Runtime) -> None:
    for _ in range(_READS if queues.count_dead_letters("intake") else 0):
        if not (letters := queues.dead_letters("intake")):
            return
        for letter in letters:
            if _age(letter.body, runtime.now()) < limits.REDRIVE_TIME:
                queues.send("intake", letter.body, letter.group.removesuffix(_REPLAYED) + _REPLAYED)
                queues.delete_dead_letter("intake", letter.receipt)
            elif letter.group != _EXPIRED:
                queues.regroup_dead_letter("intake", letter, _EXPIRED)


def _age(body: str, now: float) -> float:
    try:
        return now - QueuedEvent.loads(body).at
    except ValueError, LookupError, TypeError, NewerFormat:
        return float("inf")

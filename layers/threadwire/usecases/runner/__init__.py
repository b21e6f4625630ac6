"""Answering a wake-up: read the thread, and do its work unless another runner already is."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from threadwire.core.base import limits
from threadwire.core.base.metrics import Metric
from threadwire.core.base.ports import QueueMessage
from threadwire.core.thread.wake_up import WakeUp
from threadwire.core.turn import outbox
from threadwire.core.turn.transitions import IllegalMove
from threadwire.usecases import triggers
from threadwire.usecases.base.batches import NotYet
from threadwire.usecases.base.inbox import read_head, wake
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.held_thread import HeldThread
from threadwire.usecases.runner.lease import Lease, LeaseLost, StaleRead, keep_hidden
from threadwire.usecases.runner.loading import read_thread
from threadwire.usecases.runner.post_runner import run_posts
from threadwire.usecases.runner.slots import Slot
from threadwire.usecases.runner.turn_runner import TurnRunner

_ATTEMPTS = 5
_ORDINARY_RUNNERS_HEAD_START = 0.5
_RETURNS = 5  # of a wake-up that must not be dropped, while another runner has the thread

_Job = Callable[[HeldThread], None]


def run_turns(services: Services, message: QueueMessage) -> None:
    wake_up = WakeUp.loads(message.body)
    if wake_up.is_drill and message.receives == 1:
        _answer(services, wake_up, message, HeldThread.flush)  # it takes the lease and keeps it, as if it had died
        raise NotYet(limits.VISIBILITY)
    if message.queue == "urgent":
        if _is_still_urgent(services, wake_up, message):
            _answer(services, wake_up, message, lambda held: TurnRunner(services, held, None).run())
        return

    def work(held: HeldThread) -> None:
        turn = held.state.session.turn
        is_inherited = held.lease.is_take_over or bool(turn and turn.task and not turn.is_resting and not turn.pause)
        TurnRunner(services, held, Slot(services, wake_up.thread, is_listed=wake_up.has_slot or is_inherited)).run()

    if _answer(services, wake_up, message, work) or not wake_up.has_slot:
        return
    if not read_head(services, wake_up.thread).is_leased(services.runtime.now()):
        Slot(services, wake_up.thread, is_listed=True).give_back()  # it was stopped while it waited
    elif message.receives < _RETURNS:
        raise NotYet(1)


def deliver_posts(services: Services, message: QueueMessage) -> None:
    if message.group == triggers.GRAPHS:  # here, so that no batch of events waits for a graph
        triggers.add_graph(services, message)
    else:
        _answer(services, WakeUp.loads(message.body), message, partial(run_posts, services))


def _is_still_urgent(services: Services, wake_up: WakeUp, message: QueueMessage) -> bool:
    """An ordinary runner was woken too. It goes first if it is free, since it can stay to hear the agent's reply."""
    runtime, head = services.runtime, read_head(services, wake_up.thread)
    if head.urgent_since and (wait := head.urgent_since + _ORDINARY_RUNNERS_HEAD_START - runtime.now()) > 0:
        runtime.sleep(min(wait, _ORDINARY_RUNNERS_HEAD_START))
        head = read_head(services, wake_up.thread)
    if head.urgent_since and head.is_leased(runtime.now()) and message.receives < _RETURNS:
        raise NotYet(limits.HEARTBEAT)  # its runner may be dead, or about to leave
    return head.urgent_since is not None


def _answer(services: Services, wake_up: WakeUp, message: QueueMessage, work: _Job) -> bool:
    """False if there was nothing for this runner to do."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(StaleRead):
            return _attempt(services, wake_up, message, work)
    return _attempt(services, wake_up, message, work)


def _attempt(services: Services, wake_up: WakeUp, message: QueueMessage, work: _Job) -> bool:
    runtime, started = services.runtime, services.runtime.now()
    # From here on a crash brings the message back within seconds.
    hiding = runtime.spawn(lambda: keep_hidden(services, message))
    stored = read_thread(services, wake_up.thread)
    hiding.join(limits.HEARTBEAT)
    if stored is None or stored.head.is_leased(runtime.now()) or (stored.head.due is None and not stored.rows):
        return False
    revision_read = stored.head.revision
    lease = Lease(services, stored.head, message, started)
    held = HeldThread(services, stored, lease, message)
    if wake_up.repair:
        outbox.distrust(held.state)
    try:
        held.while_held(partial(work, held))
    except LeaseLost:
        services.telemetry.log("lease_lost", thread=stored.head.thread, epoch=lease.head.epoch)
        wake(services, lease.head, "outbox", repair=True)
    except AssertionError, IllegalMove:
        # Until the lease is taken, what was read may be half of another runner's transaction, and make no sense.
        if lease.is_held or read_head(services, wake_up.thread).revision == revision_read:
            raise
        raise StaleRead from None
    finally:
        if lease.is_held and lease.is_take_over:
            services.telemetry.count(Metric.TAKE_OVERS)
    return True

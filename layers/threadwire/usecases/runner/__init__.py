"""Answering a wake-up: read the thread, and do its work unless another runner already is."""

from threadwire.core.base import limits
from threadwire.core.base.metrics import Metric
from threadwire.core.base.ports import QueueMessage
from threadwire.core.base.resources import QueueName
from threadwire.core.thread.wake_up import WakeUp
from threadwire.core.turn import outbox
from threadwire.usecases.base.inbox import wake
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.holding import Runner
from threadwire.usecases.runner.lease import Lease, LeaseLost, StaleRead, keep_hidden
from threadwire.usecases.runner.loading import read_thread
from threadwire.usecases.runner.turn_runner import TurnRunner

_ATTEMPTS = 5


def run_turns(services: Services, delivery: QueueMessage) -> None:
    _answer(services, WakeUp.loads(delivery.body), delivery, "turns", TurnRunner)


def deliver_posts(services: Services, delivery: QueueMessage) -> None:
    _answer(services, WakeUp.loads(delivery.body), delivery, "outbox", Runner)


def _answer(services: Services, wake_up: WakeUp, delivery: QueueMessage, queue: QueueName, kind: type[Runner]) -> None:
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            _attempt(services, wake_up, delivery, queue, kind)
            return
        except StaleRead:
            if attempt == _ATTEMPTS:
                raise


def _attempt(services: Services, wake_up: WakeUp, delivery: QueueMessage, queue: QueueName, kind: type[Runner]) -> None:
    runtime, started = services.runtime, services.runtime.now()
    # From here on a crash brings the message back within seconds.
    hiding = runtime.spawn(lambda: keep_hidden(services, queue, delivery))
    stored = read_thread(services, wake_up.thread)
    hiding.join(limits.HEARTBEAT)
    if stored is None or stored.head.is_leased(runtime.now()) or (stored.head.due is None and not stored.rows):
        return
    lease = Lease(services, stored.head, queue, delivery, started)
    runner = kind(services, stored, lease, delivery)
    if wake_up.repair:
        outbox.distrust(runner.state)
    try:
        runner.run()
    except LeaseLost:
        services.telemetry.log("lease_lost", thread=stored.head.thread, epoch=lease.head.epoch)
        wake(services, lease.head, "outbox", repair=True)
    finally:
        if lease.is_held and lease.is_take_over:
            services.telemetry.count(Metric.TAKE_OVERS)

"""Making a plan come true. All that it read is written on condition, so limits hold under any number of functions."""

from collections.abc import Callable

from threadwire.core.base.metrics import Metric
from threadwire.core.base.records import Conflict
from threadwire.core.base.waits import up_to
from threadwire.core.config import Binding
from threadwire.core.thread.claims import Claim
from threadwire.core.triggers.episodes import Decision
from threadwire.core.triggers.plan import Plan
from threadwire.usecases.base.early_replies import pick_up_early_replies
from threadwire.usecases.base.inbox import change_threads, read_head, wake_again
from threadwire.usecases.base.services import Services

_ATTEMPTS = 10  # after these the queue delivers the event again


def carry_out(services: Services, binding: Binding | None, correlation_id: str, fill: Callable[[Plan], None]) -> Plan:
    """`fill` is given a new plan each time that what it read turns out to be stale."""
    runtime, is_paused, attempt = services.runtime, bool(binding and services.is_paused(binding)), 0
    while True:
        plan = Plan(services.store, runtime.now(), correlation_id, is_paused, binding, services.chat.names_in)
        fill(plan)
        try:
            change_threads(services, list(plan.heads.values()), plan.rows, plan.writes)
            break
        except Conflict as conflict:
            if Claim.caused(conflict):
                plan.decision, plan.heads = Decision.DUPLICATE, {one: read_head(services, one) for one in plan.heads}
                for head in plan.heads.values():
                    wake_again(services, head)
                break
            if (attempt := attempt + 1) == _ATTEMPTS:
                raise
            runtime.sleep(up_to(0.01 * attempt, runtime))
    if plan.decision and binding:
        services.telemetry.count(Metric.TRIGGER_DECISIONS, 1, {"Decision": plan.decision})
        services.telemetry.log("trigger_decided", binding=binding.id, decision=plan.decision, limit=plan.limit)
    for head in plan.heads.values():
        pick_up_early_replies(services, head)
    return plan

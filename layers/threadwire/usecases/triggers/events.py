"""What does not come from Slack: webhooks, AWS events, a post of ours that is out, a timer that is due."""

from threadwire.core.base.assumptions import AlarmArrival
from threadwire.core.base.edge import QueuedEvent
from threadwire.core.base.records import Key, Save
from threadwire.core.config import Binding
from threadwire.core.triggers import cards
from threadwire.core.triggers.alerts import Alert
from threadwire.core.triggers.follow_ups import FollowUps
from threadwire.core.triggers.schedules import ScheduleState
from threadwire.core.triggers.sources import Offer, for_hooks, offers_of_event
from threadwire.usecases.base.services import Services
from threadwire.usecases.triggers.follow_ups import take_due_follow_ups, take_follow_up_posted
from threadwire.usecases.triggers.graphs import order_graph
from threadwire.usecases.triggers.planning import carry_out
from threadwire.usecases.triggers.schedules import take_due_schedule, take_run_posted


def take_alert(services: Services, queued: QueuedEvent) -> None:
    payload = queued.payload
    if not (binding := services.config.binding(payload["binding"])):
        services.telemetry.log("alert_for_no_binding", binding=payload["binding"])
        return
    readings = [payload, *payload.get("others", ())]
    _offer(services, queued, binding, [Offer(for_hooks(binding, r["hooks"]), Alert(**r["alert"])) for r in readings])


def take_alarm(services: Services, queued: QueuedEvent) -> None:
    """An alarm's or any other event from EventBridge. Every Binding that listens for it gets it."""
    if arrival := AlarmArrival.of(queued.payload, services.runtime.now()):  # of `threadwire selftest`
        services.store.commit(Save(arrival, overwrite=True))
        return
    for binding in services.config.bindings():
        if offers := offers_of_event(binding, queued.payload, services.account):
            _offer(services, queued, binding, offers)


def _offer(services: Services, queued: QueuedEvent, binding: Binding, offers: list[Offer]) -> None:
    carry_out(services, binding, queued.correlation_id, lambda plan: cards.plan_alert(plan, binding, offers, queued.at))


def take_posted(services: Services, queued: QueuedEvent) -> None:
    """`Post.announce`, with the `channel` and `ts` of the message; `ts` is empty if it was abandoned."""
    posted = queued.payload
    if "schedule" in posted:
        take_run_posted(services, queued)
    elif "follow_up" in posted:
        take_follow_up_posted(services, queued)
    elif binding := services.config.binding(posted["binding"]):
        carry_out(services, binding, queued.correlation_id, lambda plan: cards.plan_posted(plan, binding, posted))
        order_graph(services, queued)


def take_due(services: Services, key: Key) -> None:
    """An item of the `due` index that is not a thread's head."""
    if key.pk == ScheduleState.key_of("").pk:
        take_due_schedule(services, key)
    elif key.sk == FollowUps.key_of("").sk:
        take_due_follow_ups(services, key)
    else:
        carry_out(services, None, services.runtime.new_id(), lambda plan: plan.close_digest(key))

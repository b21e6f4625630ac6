"""What does not come from Slack: webhooks, CloudWatch alarms, a card that has been posted, a digest that is due."""

from functools import partial

from threadwire.core.base.edge import QueuedEvent
from threadwire.core.base.records import Key
from threadwire.core.triggers import cards, sources
from threadwire.core.triggers.incoming import Alert, alarm_alert
from threadwire.usecases.base.services import Services
from threadwire.usecases.triggers.planning import carry_out


def take_alert(services: Services, queued: QueuedEvent) -> None:
    payload = queued.payload
    if not (binding := services.config.binding(payload["binding"])):
        services.telemetry.log("alert_for_no_binding", binding=payload["binding"])
        return
    triggers, alert = sources.for_hooks(binding, payload["hooks"]), Alert(**payload["alert"])
    carry_out(
        services,
        binding,
        queued.correlation_id,
        lambda plan: cards.plan_alert(plan, binding, triggers, alert, queued.at),
    )


def take_alarm(services: Services, queued: QueuedEvent) -> None:
    """Every Binding that watches the alarm gets it."""
    event = queued.payload
    if not (alert := alarm_alert(event)):
        return
    for binding in services.config.bindings():
        if triggers := sources.for_alarm(binding, event["detail"]["alarmName"], event["account"], services.account):
            fill = partial(cards.plan_alert, binding=binding, triggers=triggers, alert=alert, received_at=queued.at)
            carry_out(services, binding, queued.correlation_id, fill)


def take_posted(services: Services, queued: QueuedEvent) -> None:
    """`Post.announce`, with the `channel` and `ts` of the message; `ts` is empty if it was abandoned."""
    posted = queued.payload
    if binding := services.config.binding(posted["binding"]):
        carry_out(services, binding, queued.correlation_id, lambda plan: cards.plan_posted(plan, binding, posted))


def take_due(services: Services, key: Key) -> None:
    """An item of the `due` index that is not a thread's head."""
    carry_out(services, None, services.runtime.new_id(), lambda plan: plan.close_digest(key))

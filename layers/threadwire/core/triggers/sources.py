"""Which of a Binding's triggers listen to a webhook or an AWS event."""

from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from threadwire.core.base.ports import Json
from threadwire.core.config import Binding, Trigger
from threadwire.core.triggers.alerts import Alert, alarm_alert
from threadwire.core.triggers.event_patterns import matches
from threadwire.core.triggers.graphs import alarm_widget
from threadwire.core.triggers.hooks import Hook
from threadwire.core.triggers.payloads import Layout, layout_of, read_alert, text
from threadwire.core.triggers.rules import Match, Miss, first_match
from threadwire.core.triggers.senders import EVENT_PRESETS

Triggers = list[tuple[int, Trigger]]
ALARM_EVENTS = {"source": ["aws.cloudwatch"], "detail-type": ["CloudWatch Alarm State Change"]}
# AWS makes these to drive scaling, so they fire in normal running.
_SCALING_ALARMS = ("TargetTracking-*", "awseb-*-AWSEBCloudwatchAlarm*")


class Offer(NamedTuple):
    """An alert, and the triggers that read an event as that alert."""

    triggers: Triggers
    alert: Alert


def first_taken(offers: Sequence[Offer]) -> tuple[Match | list[Miss], Alert | None]:
    """Among the readings of one event, the first trigger that takes its own, or else why each did not."""
    misses: list[Miss] = []
    by_position = sorted(((entry, offer.alert) for offer in offers for entry in offer.triggers), key=lambda e: e[0][0])
    for entry, alert in by_position:
        found = first_match([entry], alert.fields(), alert.values())
        if isinstance(found, Match):
            return found._replace(given_series=alert.series), alert
        misses += found
    return misses, offers[0].alert if offers else None


def hook_of(binding: Binding, trigger: Trigger) -> tuple[str, str] | None:
    if not (secret := trigger.token_secret_ref or trigger.signing_secret_ref):
        return None
    path = secret.path(binding.metadata.namespace)
    return Hook(trigger.sender_kind, path, bool(trigger.signing_secret_ref), _pointers(trigger)).dumps()


def event_pattern_of(trigger: Trigger) -> dict[str, Any] | None:
    """The preset's, with the trigger's own conditions added."""
    if trigger.source != "eventbridge":
        return None
    of_preset, own = EVENT_PRESETS[trigger.preset].pattern if trigger.preset else {}, trigger.pattern or {}
    details = [pattern.get("detail", ()) for pattern in (of_preset, own)]
    both = {"detail": details[0] | details[1]} if all(isinstance(detail, dict) for detail in details) else {}
    return of_preset | own | both


def offers_of_event(binding: Binding, event: Json, own_account: str) -> list[Offer]:
    """For an event from EventBridge."""
    offers = []
    if matches(ALARM_EVENTS, event):
        watching = _for_alarm(binding, event["detail"]["alarmName"], event["account"], own_account)
        if watching and (alert := alarm_alert(event)):
            offers.append(Offer(watching, alert._replace(widget=_widget(event, alert, own_account))))
    for position, trigger in enumerate(binding.spec.chat.triggers):
        pattern = event_pattern_of(trigger)
        if pattern and matches(with_account(pattern, own_account), event):
            layout = EVENT_PRESETS[trigger.preset].layout if trigger.preset else _event_layout(trigger)
            if alert := read_alert([layout], event, event_id=event["id"], may_recur=False):
                offers.append(Offer([(position, trigger)], alert))
    return offers


def _widget(event: Json, alert: Alert, own_account: str) -> Json | None:
    """CloudWatch would draw another account's alarm from this account's metric of the same name."""
    if alert.fires and alert.at and event["account"] == own_account:
        with suppress(LookupError, TypeError):  # a query of an unknown shape costs the graph, and not the card
            return alarm_widget(event, alert.at)
    return None


def with_account(pattern: dict[str, Any], own_account: str) -> dict[str, Any]:
    """Other accounts can be allowed to write to the bus, so their events are taken only where a pattern says so."""
    return {"account": [own_account]} | pattern


def _pointers(trigger: Trigger) -> dict[str, str]:
    return trigger.fields.model_dump(exclude_none=True) if trigger.fields else {}


def _event_layout(trigger: Trigger) -> Layout:
    return layout_of({"body": "/detail"} | _pointers(trigger))._replace(time=text("{/time}"))


def for_hooks(binding: Binding, hooks: Sequence[Sequence[str]]) -> Triggers:
    wanted = set(map(tuple, hooks))
    return [entry for entry in enumerate(binding.spec.chat.triggers) if hook_of(binding, entry[1]) in wanted]


def _for_alarm(binding: Binding, name: str, account: str, own_account: str) -> Triggers:
    """An alarm of auto scaling is taken only by a pattern that starts as its name does."""
    prefix = next((scaling.partition("*")[0] for scaling in _SCALING_ALARMS if fnmatchcase(name, scaling)), "")

    def is_named(pattern: str) -> bool:
        return pattern.startswith(prefix) and fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))

    return [
        (position, trigger)
        for position, trigger in enumerate(binding.spec.chat.triggers)
        if trigger.source == "cloudwatch"
        and account in (trigger.alarms.accounts or [own_account])
        and any(map(is_named, trigger.alarms.names or ["*"]))
    ]

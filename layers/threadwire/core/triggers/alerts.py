"""Alerts that are not in Slack yet: Alertmanager's and Grafana's webhooks, and CloudWatch's alarm events.

The `webhooks` function imports this, so it stays clear of pydantic.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple, TypedDict
from urllib.parse import quote

from threadwire.core.base import limits
from threadwire.core.base.alert_states import FIRING, RESOLVED
from threadwire.core.base.ports import Json
from threadwire.core.base.text import counted
from threadwire.core.slack.reading import FIELDS, FieldName
from threadwire.core.triggers import trimming

_LINE_UNITS = 1000
_ALARM_PAGE = "https://console.aws.amazon.com/cloudwatch/home?region={region}#alarmsV2:alarm/{name}"
_LINKS = {"generatorURL": "source", "dashboardURL": "dashboard", "panelURL": "panel"}


class GroupReport(TypedDict):
    """The instances in one notification, as hashes. The firing ones come first."""

    sender: str
    count: int  # of those that fire
    firings: list[str]  # the labels and start time of each
    instances: list[str]  # the labels of each
    is_complete: bool  # the lists leave none out


class Alert(NamedTuple):
    """Trimmed to fit a queue's message, with secrets redacted."""

    fires: bool
    key: str
    name: str
    title: str
    link: str
    body: str
    digest: str  # the same for each delivery of one notification
    may_recur: bool  # a later notification can be this very one, as when an alert still fires hours later
    members: list[str]  # an id for each firing of each alert that it reports
    at: float | None = None  # where the sender stamps its changes of state
    group: GroupReport | None = None
    state: str = ""  # the sender's own word, where only the trigger's `closeWhen` knows what it means
    series: str = ""  # a hash of what stays the same from one firing to the next, where the key does not
    widget: Json | None = None  # from which CloudWatch draws its graph

    def fields(self) -> dict[FieldName, str]:
        return dict.fromkeys(FIELDS, "") | {"title": self.title, "link": self.link, "body": self.body}

    def values(self) -> dict[str, str]:
        return {"state": self.state or (FIRING if self.fires else RESOLVED), "key": self.key, "alertname": self.name}

    def with_others_firing(self, count: int) -> Alert:
        """For a group of which `count` more instances fire than this notification knows."""
        if not (count and self.group):
            return self
        title = f"[{FIRING}:{self.group['count'] + count}] {self.title.partition('] ')[2]}"
        others = f"Another sender reports {counted(count, 'instance')} still firing, not listed here."
        return self._replace(fires=True, title=title, body=f"{others}\n{self.body}")

    def resolved(self) -> Alert:
        """The same alert, shown as over."""
        return self._replace(fires=False, title=f"[{RESOLVED}] {self.title.partition('] ')[2]}")


def webhook_alert(body: object) -> Alert:
    """Grafana's body is Alertmanager's with more fields. Raises `ValueError`."""
    if not isinstance(body, dict):
        raise ValueError("the body is not a JSON object")
    alerts, status = body.get("alerts"), body.get("status")
    if status not in ("firing", "resolved") or not isinstance(alerts, list) or not alerts:
        raise ValueError("the body needs a status of firing or resolved, and a list of alerts")
    if not all(isinstance(alert, dict) and isinstance(alert.get("labels"), dict) for alert in alerts):
        raise ValueError("each alert needs labels")
    firing = [alert for alert in alerts if alert.get("status", status) == "firing"]
    shown = [*firing, *(alert for alert in alerts if alert.get("status", status) != "firing")][: limits.WEBHOOK_ALERTS]
    group = _mapping(body, "groupLabels")
    name = trimming.name(group.get("alertname") or shown[0]["labels"].get("alertname") or "Alert")
    group_key = body.get("groupKey") or group or shown[0]["labels"]
    heading = [name, *(str(value) for label, value in group.items() if label != "alertname")]
    unsent = count if isinstance(count := body.get("truncatedAlerts"), int) and count > 0 else 0  # past `max_alerts`
    state = f"FIRING:{len(firing)}{'+' if unsent else ''}" if status == "firing" else "RESOLVED"
    reported = sorted(trimming.digest([_member(alert), alert.get("status"), _ended(alert)]) for alert in alerts)
    return Alert(
        fires=status == "firing",
        key=trimming.digest([body.get("orgId"), group_key]),
        name=name,
        title=trimming.name(f"[{state}] {' '.join(heading)}"),
        link=trimming.url(shown[0].get("generatorURL")) or trimming.url(body.get("externalURL")),
        body=trimming.body(_group_lines(body, shown, len(alerts) + unsent), _LINE_UNITS),
        digest=trimming.digest([body.get("orgId"), group_key, status, reported, unsent]),
        may_recur=status == "firing" or not any(map(_ended, alerts)),
        members=sorted(map(_member, firing or alerts))[: limits.WEBHOOK_ALERTS],
        group=GroupReport(
            sender=trimming.digest(body.get("externalURL")),
            count=len(firing) + unsent if status == "firing" else 0,
            firings=list(map(_member, shown)),
            instances=[trimming.digest(alert["labels"]) for alert in shown],
            is_complete=len(shown) == len(alerts) + unsent,
        ),
    )


def alarm_alert(event: Json) -> Alert | None:
    """None for a change to INSUFFICIENT_DATA, which neither opens an alarm nor closes it."""
    detail, account, region = event["detail"], event["account"], event["region"]
    name, state, configuration = detail["alarmName"], detail["state"], _mapping(detail, "configuration")
    if state["value"] not in ("ALARM", "OK"):
        return None
    stamp = state.get("timestamp") or event["time"]
    metrics = [_metric(query) for query in configuration.get("metrics") or []]
    about = {"description": configuration.get("description"), "rule": configuration.get("alarmRule")}
    about |= {"account": account, "region": region, "arn": " ".join(event.get("resources") or []), "since": stamp}
    return Alert(
        fires=state["value"] == "ALARM",
        key=f"{account}/{region}/{name}",
        name=trimming.name(name),
        title=trimming.name(f"[{state['value']}] {name}"),
        link=_ALARM_PAGE.format(region=quote(region), name=quote(name, safe="")),
        body=trimming.body([state.get("reason", ""), *metrics, *_pairs(about)], _LINE_UNITS),
        digest=trimming.digest([account, region, name, state["value"], stamp]),
        may_recur=False,
        members=[],
        at=datetime.fromisoformat(stamp).timestamp(),
    )


def _group_lines(body: Json, alerts: list[Json], total: int) -> Iterator[str]:
    """What the alerts have in common, then what sets each apart."""
    labels, annotations = _mapping(body, "commonLabels"), _mapping(body, "commonAnnotations")
    yield from _pairs(annotations)
    yield from _pairs(labels)
    if total > len(alerts):  # before them, where no cut reaches it
        yield f"{total} alerts, of which the first follow"
    for alert in alerts:
        is_firing = alert.get("status", body["status"]) == "firing"
        words, field = ("firing since", "startsAt") if is_firing else ("resolved at", "endsAt")
        yield f"• {words} {alert.get(field) or 'an unknown time'}"
        own = [*_pairs(_mapping(alert, "annotations"), annotations), *_pairs(alert["labels"], labels)]
        own += _pairs({f"value {name}": value for name, value in _mapping(alert, "values").items()})
        own += _pairs({label: trimming.url(alert.get(field)) for field, label in _LINKS.items()})
        yield from (f"  {line}" for line in own)


def _metric(query: Json) -> str:
    if not (stat := query.get("metricStat")):
        return f"expression: {query.get('expression')}"
    metric = stat["metric"]
    dimensions = "".join(f" {name}={value}" for name, value in _mapping(metric, "dimensions").items())
    measure = f"{stat.get('stat')} over {stat.get('period')} s"
    return f"metric: {metric.get('namespace')} {metric.get('name')}{dimensions}, {measure}"


def _pairs(mapping: Json, known: Json | None = None) -> list[str]:
    return [f"{name}: {value}" for name, value in mapping.items() if value not in (None, "", (known or {}).get(name))]


def _mapping(holder: Json, name: str) -> Json:
    value = holder.get(name)
    return value if isinstance(value, dict) else {}


def _member(alert: Json) -> str:
    return trimming.digest([alert["labels"], alert.get("startsAt")])


def _ended(alert: Json) -> object:
    return alert.get("endsAt") if alert.get("status") == "resolved" else None

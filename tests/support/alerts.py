"""What alert senders send. Alertmanager's shapes are as recorded from it; the others are modelled on their formats."""

import json
import uuid
from datetime import UTC, datetime

from threadwire.core.config import Trigger
from threadwire_sandbox.slack.directory import ALERT_BOT

TOKEN_REF = {"name": "hook"}


def preset(name="alertmanager", **fields):
    return {"type": "botMessage", "preset": name, "from": {"id": ALERT_BOT}, **fields}


def hook(source="alertmanager", **fields):
    return {"type": "alert", "source": source, "tokenSecretRef": TOKEN_REF, **fields}


def schedule(cron="0 9 * * *", **fields):
    return {"type": "schedule", "name": "morning", "cron": cron, "promptTemplate": "Report on the night.", **fields}


def rate(runs=1000, per="10m", at_once=1000, per_day=0):
    return {"rateLimit": {"maxRuns": runs, "per": per, "maxConcurrent": at_once}, "maxRunsPerDay": per_day}


def trigger(written):
    return Trigger.model_validate(written)


def attached(**attachment):
    return {"text": "", "attachments": [attachment]}


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


def context(text):
    return {"type": "context", "elements": [{"type": "mrkdwn", "text": text}]}


def alertmanager(group="HighErrorRate payments", fires=True, *, count=1, common="api-1 critical", text=""):
    title = f"[{f'FIRING:{count}' if fires else 'RESOLVED'}] {group} {f'({common})' if common else ''}"
    link = "http://alertmanager.example/#/alerts?receiver=team"
    return attached(title=title, title_link=link, fallback=f"{title} | <{link}>", text=text)


def grafana(name="High CPU usage", fires=True, *, state=None, common="eu-1"):
    title = f"[{state or ('FIRING:1' if fires else 'RESOLVED')}] {name} Servers ({common})"
    text = f"**{'Firing' if fires else 'Resolved'}**\n\nValue: B=93\nLabels:\n - alertname = {name}\n - zone = eu-1\n"
    link = "https://grafana.example/alerting/grafana/d1rd/view?orgId=1"
    return attached(title=title, fallback=title, title_link=link, text=text, footer="Grafana v12.1.0")


def amazon_q(name="payments | 5xx", fires=True, *, latest=None):
    heading = f"{':rotating_light:' if fires else ':white_check_mark:'} CloudWatch Alarm | {name} | eu-west-1"
    blocks = [
        section(f"*<https://console.aws.amazon.com/go/view?alarm|{heading} | Account: 123456789012>*"),
        section("Threshold Crossed: 1 datapoint [41.0] was greater than the threshold (5.0)."),
        {"type": "section", "fields": [{"type": "mrkdwn", "text": f"*Alarm State*\n{'ALARM' if fires else 'OK'}"}]},
        *([context(f"*Latest Update*: Alarm {name} is in {latest} state")] if latest else []),
    ]
    return attached(fallback="[no preview available]", blocks=blocks)


def datadog(name="Disk is full on db-1", fires=True, *, prefix=None, group="host%3Adb-1"):
    title = f"{prefix or ('Triggered:' if fires else 'Recovered:')} {name}"
    link = f"https://app.datadoghq.eu/monitors/4711?from_ts={int(fires)}&amp;group={group}&amp;to_ts=2"
    return attached(title=title, fallback=title, title_link=link, fields=[{"title": "Tags", "value": "env:prod"}])


def pagerduty(name="DNS is not resolved", fires=True, *, status=None, incident="Q1ABCDEF"):
    link = f"<https://acme.pagerduty.com/incidents/{incident}?utm_source=slack|#42 {name}>"
    state = status or ("Triggered" if fires else "Resolved")
    return {
        "text": "",
        "blocks": [section(f":red_circle: *{link}*"), context(f"*Status:* {state}\n*Service:* Payments")],
    }


def pagerduty_card(circle, name="Checkout error rate is high"):
    """The text of PagerDuty's current card, which has no word for its state."""
    return (
        f"{circle} *<https://acme.pagerduty.com/incidents/Q0EXAMPLE1|{name}>*\n"
        ":label: *Incident type:* Base Incident\n:tornado: *Urgency:* High\n"
        "*Service:* <https://acme.pagerduty.com/services/P0SVC|Checkout>"
    )


def sentry(name="KeyError: 'card'", fires=True, *, issue=123):
    link = {"type": "link", "url": f"https://acme.sentry.io/issues/{issue}/?referrer=slack", "text": name}
    line = {"type": "rich_text_section", "elements": [{"type": "emoji", "name": "red_circle"}, link]}
    title = {"type": "rich_text", "block_id": json.dumps({"issue": issue}), "elements": [line]}
    ending = [] if fires else [section("*Issue resolved by <@U0LEAD>*")]
    blocks = [title, section("```charge in billing/api.py```"), context("State: *Ongoing*   First Seen: *Just now*")]
    return {"text": f"[payments] {name}", "blocks": blocks + ending}


def sentry_metric(name="p95 latency", fires=True):
    link = f"https://acme.sentry.io/alerts/rules/details/77/?alert={int(fires)}"
    heading = f"<{link}|*{'Critical' if fires else 'Resolved'}: {name}*>"
    return {"text": heading, "attachments": [{"blocks": [section("912ms in the last 5 minutes")]}]}


def webhook(name="HighErrorRate", fires=True, *, instances=("api-1",), since="2027-01-02T10:00:00Z", **annotations):
    status, group = "firing" if fires else "resolved", {"alertname": name, "service": "payments"}
    ends = "0001-01-01T00:00:00Z" if fires else "2027-01-02T16:54:33.558687Z"
    alert = {"status": status, "annotations": annotations, "startsAt": since, "endsAt": ends, "generatorURL": ""}
    return {
        "status": status,
        "alerts": [alert | {"labels": group | {"instance": instance}} for instance in instances],
        "groupLabels": group,
        "commonLabels": group,
        "commonAnnotations": annotations,
        "externalURL": "http://alertmanager.example",
        "groupKey": f'{{}}:{{alertname="{name}", service="payments"}}',
    }


def alarm_event(name="payments-5xx", state="ALARM", *, at, account="123456789012"):
    moment = datetime.fromtimestamp(at, UTC)
    metric = {"namespace": "AWS/ApiGateway", "name": "5XXError", "dimensions": {"ApiName": "payments"}}
    stamp = f"{moment:%Y-%m-%dT%H:%M:%S}.{moment.microsecond // 1000:03}+0000"
    return {
        "version": "0",
        "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{account}/{name}/{state}/{at}")),
        "detail-type": "CloudWatch Alarm State Change",
        "source": "aws.cloudwatch",
        "account": account,
        "time": f"{moment:%Y-%m-%dT%H:%M:%SZ}",
        "region": "eu-west-1",
        "resources": [f"arn:aws:cloudwatch:eu-west-1:{account}:alarm:{name}"],
        "detail": {
            "alarmName": name,
            "state": {"value": state, "reason": "Threshold Crossed: 41 is over 5.", "timestamp": stamp},
            "configuration": {"metrics": [{"id": "m", "metricStat": {"metric": metric, "period": 60, "stat": "Sum"}}]},
        },
    }

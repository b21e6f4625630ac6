"""Calling a Binding's webhook URL, and events modelled on each sender's documentation."""

import base64
import hmac
import json
import uuid
from datetime import UTC, datetime
from functools import cache
from unittest import mock

from standardwebhooks import Webhook

from tests.support.configs import loaded
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.core.base.edge import HttpRequest
from threadwire.core.triggers.alerts import Alert
from threadwire.usecases.edge.receive import Edge
from threadwire.usecases.edge.webhooks import receive_webhook

SECRET = "whsec_" + base64.b64encode(b"a key for the tests only").decode()
CHECK_FIELDS = {"title": "/check/name", "key": "/check/id", "state": "/status", "link": "/url", "body": "/output"}


def signed_hook(source, **fields):
    return {"type": "alert", "source": source, "signingSecretRef": {"name": "hook"}, **fields}


def signature(source, body, secret=SECRET):
    """The headers, computed as the sender's documentation says."""
    digest = hmac.new(secret.encode(), body, "sha256").hexdigest()
    return {
        "pagerduty": {"x-pagerduty-signature": f"v1={'0' * 64},v1={digest}"},
        "github": {"x-hub-signature-256": f"sha256={digest}"},
        "jira": {"x-hub-signature": f"sha256={digest}"},
        "sentry": {"sentry-hook-signature": digest},
    }[source]


def standard_signature(body, at, id="msg_1", secret=SECRET):
    signed = Webhook(secret).sign(id, datetime.fromtimestamp(at, UTC), body.decode())
    return {"webhook-id": id, "webhook-timestamp": str(int(at)), "webhook-signature": f"v1,b2xk {signed}"}


@cache
def _hooks(triggers):
    return loaded(binding={"chat": {"triggers": json.loads(triggers)}}).hook_token_paths()


def call_hook(triggers, body, headers):
    """The status, and the alerts that were queued."""
    secrets, queues = mock.Mock(**{"get.return_value": SECRET, "previous.return_value": None}), mock.Mock()
    request = HttpRequest(headers, body, {"namespace": "default", "binding": "payments"})
    edge = Edge(secrets, queues, SystemRuntime(), mock.Mock())
    status = receive_webhook(edge, request, _hooks(json.dumps(triggers))).status
    queued = [json.loads(call.args[1])["payload"] for call in queues.send.call_args_list]
    return status, [Alert(**reading["alert"]) for payload in queued for reading in (payload, *payload["others"])]


def _stamp(at):
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%SZ}"


def pagerduty_event(fires=True, *, at=0, kind=None, title="Checkout is down"):
    kind = kind or ("triggered" if fires else "resolved")
    incident = {"id": "Q1", "type": "incident", "title": title, "number": 7, "urgency": "high", "priority": None}
    incident |= {"html_url": "https://acme.pagerduty.com/incidents/Q1", "service": {"summary": "Checkout"}}
    return {
        "event": {"id": f"{kind}{at}", "event_type": f"incident.{kind}", "occurred_at": _stamp(at), "data": incident}
    }


def workflow_event(fires=True, *, at=0, head_repository=1):
    run = {"id": int(at), "name": "Deploy", "workflow_id": 5, "head_branch": "main", "updated_at": _stamp(at)}
    run |= {"conclusion": "failure" if fires else "success", "head_repository": {"id": head_repository}}
    return {"action": "completed", "workflow_run": run, "repository": {"id": 1, "full_name": "acme/shop"}}


def deployment_event(fires=True, *, at=0):
    status = {"state": "failure" if fires else "success", "environment": "production", "created_at": _stamp(at)}
    return workflow_event(at=at) | {"action": "created", "deployment_status": status, "deployment": {"ref": "main"}}


def sentry_issue_event(fires=True, *, at=0):
    issue = {"id": "123", "title": "KeyError: 'card'", "web_url": "https://acme.sentry.io/issues/123/"}
    return {"action": "created" if fires else "resolved", "data": {"issue": issue}}


def sentry_alert_event(fires=True, *, at=0):
    event = {"issue_id": "123", "title": "KeyError: 'card'", "tags": [["release", "1.2"]]}
    return {"action": "triggered", "data": {"event": event}} if fires else sentry_issue_event(False)


def sentry_metric_event(fires=True, *, at=0):
    action = "critical" if fires else "resolved"
    return {"action": action, "data": {"description_title": f"{action.title()}: Slow", "metric_alert": {"id": "4"}}}


def datadog_event(fires=True, *, at=0):
    state = "Triggered" if fires else "Recovered"
    return {
        "title": f"[P2] [{state} on {{host:db-1}}] Disk is full",
        "alert_transition": state,
        "alert_cycle_key": "c1",
    }


def check_event(fires=True, *, at=0):
    return {"check": {"id": 7, "name": "Backup"}, "status": "down" if fires else "up", "output": "exit 1"}


def aws_event(preset, fires=True, *, at=0, account="123456789012", **detail):
    kind, own = {
        "health": (
            "AWS Health Event",
            {"eventArn": "arn:e", "eventTypeCode": "AWS_EC2_ISSUE", "statusCode": "open" if fires else "closed"},
        ),
        "guardduty": ("GuardDuty Finding", {"id": "f1", "title": "A port was probed", "severity": 8}),
        "codepipeline": (
            "CodePipeline Pipeline Execution State Change",
            {"pipeline": "shop", "state": "FAILED" if fires else "SUCCEEDED"},
        ),
        "ecs": (
            "ECS Deployment State Change",
            {"eventName": f"SERVICE_DEPLOYMENT_{'FAILED' if fires else 'COMPLETED'}"},
        ),
        "ec2": (
            "EC2 Instance State-change Notification",
            {"instance-id": "i-1", "state": "stopped" if fires else "running"},
        ),
    }[preset]
    event = {"source": f"aws.{preset}", "detail-type": kind, "account": account, "region": "eu-west-1"}
    event |= {"time": _stamp(at), "detail": own | detail, "resources": ["arn:aws:ecs:eu-west-1:1:service/prod/shop"]}
    return event | {"id": str(uuid.uuid5(uuid.NAMESPACE_URL, json.dumps(event)))}

"""Publishes audit entries on EventBridge. The stack's mapping passes on only the inserts of audit items."""

import os
from functools import cache

from threadwire.adapters.aws import clients
from threadwire.adapters.aws.audit_stream import AuditPublisher
from threadwire.adapters.aws.invocation import entry_point
from threadwire.adapters.aws.telemetry import CloudWatch
from threadwire.core.base import resources
from threadwire.core.base.ports import Json


@entry_point
def handler(event: Json, _context: object) -> Json:
    unpublished = _publisher().publish(event["Records"])
    return {"batchItemFailures": [{"itemIdentifier": unpublished}] if unpublished else []}


@cache
def _publisher() -> AuditPublisher:
    stack = os.environ[resources.STACK]
    return AuditPublisher(clients.client("events"), stack, CloudWatch(stack))

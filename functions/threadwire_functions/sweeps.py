"""Runs on a schedule: wakes what is overdue, probes the Bindings, and enforces retention."""

from threadwire import bootstrap
from threadwire.adapters.aws.invocation import entry_point
from threadwire.adapters.aws.sqs_events import LambdaContext, deadline
from threadwire.core.base.ports import Json
from threadwire.usecases.sweeps import sweep

_services = bootstrap.services()


@entry_point
def handler(event: Json, context: LambdaContext) -> Json:
    return sweep(_services, event, deadline(context))

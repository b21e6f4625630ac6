"""Runs on a schedule: wakes what is overdue, probes the Bindings, and enforces retention."""

from threadwire import bootstrap
from threadwire.adapters.aws.invocation import entry_point
from threadwire.adapters.aws.sqs_events import LambdaContext, deadline
from threadwire.bootstrap import live_config
from threadwire.core.base.ports import Json
from threadwire.usecases.sweeps import sweep

_services = bootstrap.services()
_live = live_config.follow(_services)


@entry_point
def handler(event: Json, context: LambdaContext) -> Json:
    if _live and "try_version" in event:  # `threadwire apply` asks, before it makes a config live
        return {"fault": _live.fault_of(event["try_version"])}
    return sweep(_services, event, deadline(context))

"""Holds a thread's lease, and runs its turns."""

from threadwire.adapters.aws.invocation import entry_point
from threadwire.adapters.aws.sqs_events import LambdaContext, read_batch, write_failures
from threadwire.bootstrap import workers
from threadwire.core.base.ports import Json
lazy from threadwire.usecases.base.batches import handle_batch
lazy from threadwire.usecases.runner import run_turns

_services = workers.for_turns()


@entry_point
def handler(event: Json, context: LambdaContext) -> Json:
    return write_failures(handle_batch(_services, read_batch(event, context), run_turns))

"""Decides what each queued event means, records that, and wakes its thread."""

from threadwire.adapters.aws.invocation import entry_point
from threadwire.adapters.aws.sqs_events import LambdaContext, read_batch, write_failures
from threadwire.bootstrap import workers
from threadwire.core.base.ports import Json
lazy from threadwire.usecases.base.batches import handle_batch
lazy from threadwire.usecases.intake import take_in

_services = workers.for_intake()


@entry_point
def handler(event: Json, context: LambdaContext) -> Json:
    return write_failures(handle_batch(_services, read_batch(event, context), take_in))

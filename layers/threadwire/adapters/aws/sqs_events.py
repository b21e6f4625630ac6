"""Lambda's side of a queue: the event that it passes, and the answer that it expects."""

import os
import time
from typing import Protocol

from threadwire.core.base import resources
from threadwire.core.base.ports import Json, QueueMessage
from threadwire.core.base.resources import QueueName


class LambdaContext(Protocol):
    def get_remaining_time_in_millis(self) -> int: ...


def deadline(context: LambdaContext) -> float:
    return time.time() + context.get_remaining_time_in_millis() / 1000


def read_batch(event: Json, context: LambdaContext) -> list[QueueMessage]:
    return [
        QueueMessage(
            queue=_queue_of(record["eventSourceARN"]),
            id=record["messageId"],
            body=record["body"],
            group=record["attributes"]["MessageGroupId"],
            receipt=record["receiptHandle"],
            receives=int(record["attributes"]["ApproximateReceiveCount"]),
            deadline=deadline(context),
        )
        for record in event["Records"]
    ]


def _queue_of(arn: str) -> QueueName:
    """An ARN and a URL both end in the queue's name."""
    ending = "/" + arn.rpartition(":")[2]
    return next(queue for queue in resources.QUEUES if os.environ[resources.queue_variable(queue)].endswith(ending))


def write_failures(message_ids: list[str]) -> Json:
    return {"batchItemFailures": [{"itemIdentifier": message_id} for message_id in message_ids]}

"""Lambda's side of a queue: the event that it passes, and the answer that it expects."""

import time
from typing import Protocol

from threadwire.core.base.ports import Json, QueueMessage


class LambdaContext(Protocol):
    def get_remaining_time_in_millis(self) -> int: ...


def deadline(context: LambdaContext) -> float:
    return time.time() + context.get_remaining_time_in_millis() / 1000


def read_batch(event: Json, context: LambdaContext) -> list[QueueMessage]:
    return [
        QueueMessage(
            id=record["messageId"],
            body=record["body"],
            group=record["attributes"]["MessageGroupId"],
            receipt=record["receiptHandle"],
            receives=int(record["attributes"]["ApproximateReceiveCount"]),
            deadline=deadline(context),
        )
        for record in event["Records"]
    ]


def write_failures(message_ids: list[str]) -> Json:
    return {"batchItemFailures": [{"itemIdentifier": message_id} for message_id in message_ids]}

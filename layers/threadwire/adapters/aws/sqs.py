"""The `Queues` port on SQS."""

from collections.abc import Mapping
from typing import Any

from threadwire.core.base import resources
from threadwire.core.base.ports import Received, Runtime
from threadwire.core.base.resources import QueueName


class Sqs:
    def __init__(self, client: Any, environment: Mapping[str, str], runtime: Runtime) -> None:
        self._client = client
        self._environment = environment
        self._runtime = runtime

    def send(self, queue: QueueName, body: str, group: str) -> None:
        self._send(self._url(queue), body, group)

    def hide(self, queue: QueueName, receipt: str, seconds: int) -> None:
        self._client.change_message_visibility(
            QueueUrl=self._url(queue), ReceiptHandle=receipt, VisibilityTimeout=seconds
        )

    def dead_letters(self, queue: QueueName) -> list[Received]:
        # A short poll samples only some servers, and can come back empty from a queue that is not.
        reply = self._client.receive_message(
            QueueUrl=self._url(queue, dead=True),
            MaxNumberOfMessages=10,
            WaitTimeSeconds=1,
            VisibilityTimeout=30,
            MessageSystemAttributeNames=["All"],
        )
        return [
            Received(
                body=message["Body"],
                group=message["Attributes"]["MessageGroupId"],
                receipt=message["ReceiptHandle"],
                sent_at=int(message["Attributes"]["SentTimestamp"]) / 1000,
            )
            for message in reply.get("Messages", [])
        ]

    def delete_dead_letter(self, queue: QueueName, receipt: str) -> None:
        self._client.delete_message(QueueUrl=self._url(queue, dead=True), ReceiptHandle=receipt)

    def regroup_dead_letter(self, queue: QueueName, letter: Received, group: str) -> None:
        self._send(self._url(queue, dead=True), letter.body, group)
        self.delete_dead_letter(queue, letter.receipt)

    def count_dead_letters(self, queue: QueueName) -> int:
        reply = self._client.get_queue_attributes(
            QueueUrl=self._url(queue, dead=True),
            AttributeNames=["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"],
        )
        return sum(int(count) for count in reply["Attributes"].values())

    def _send(self, url: str, body: str, group: str) -> None:
        once = self._runtime.new_id()
        self._client.send_message(QueueUrl=url, MessageBody=body, MessageGroupId=group, MessageDeduplicationId=once)

    def _url(self, queue: QueueName, *, dead: bool = False) -> str:
        return self._environment[resources.queue_variable(queue, dead=dead)]

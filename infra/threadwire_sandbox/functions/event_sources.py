"""What invokes the functions that no request calls: queues and schedules."""

import threading
import time
from contextlib import suppress
from typing import Any

from threadwire.core.base import resources
from threadwire.core.base.ports import Json
from threadwire.core.base.resources import QueueName
from threadwire_sandbox.emulator import REGION, Emulator, EmulatorError
from threadwire_sandbox.functions.function import Function
from threadwire_sandbox.functions.workers import InvocationFailed

# Lambda starts with 5 batches at once, and adds up to 300 a minute.
_FIRST_BATCHES, _ANOTHER_BATCH_AFTER = 5, 60 / 300


class QueueMapping:
    """Lambda's event source mapping. ministack's own runs one batch at a time, so one turn would stall the rest.

    The queue keeps the order within a group. A message that fails is left alone, to come back by its visibility.
    On a modelled network it also starts small, and grows while all of its batches are busy. It never shrinks again.
    """

    def __init__(self, emulator: Emulator, queue: QueueName, function: Function, hop: float, at_once: int) -> None:
        self._emulator = emulator
        self._queue = queue
        self._function = function
        self._hop = hop
        self._at_once = at_once
        self._opened = min(at_once, _FIRST_BATCHES) if hop else at_once
        self._room = threading.Semaphore(self._opened)

    def run(self, stopping: threading.Event) -> None:
        while self._take_room() and not stopping.is_set():
            try:
                messages = self._call(
                    "ReceiveMessage",
                    MaxNumberOfMessages=resources.QUEUES[self._queue].batch_size,
                    WaitTimeSeconds=20,
                    MessageSystemAttributeNames=["All"],
                ).get("Messages")
            except OSError, EmulatorError:
                messages = None
                stopping.wait(1)
            if messages:
                threading.Thread(target=self._deliver, args=(messages,), daemon=True).start()
            else:
                self._room.release()

    def _take_room(self) -> bool:
        if self._opened == self._at_once:
            return self._room.acquire()
        self._opened += not self._room.acquire(timeout=_ANOTHER_BATCH_AFTER)
        return True

    def _deliver(self, messages: list[Json]) -> None:
        try:
            time.sleep(self._hop)
            with suppress(InvocationFailed, OSError, EmulatorError):
                result = self._function.invoke({"Records": [self._record(message) for message in messages]})
                if done := _succeeded(messages, result):
                    entries = [{"Id": each["MessageId"], "ReceiptHandle": each["ReceiptHandle"]} for each in done]
                    self._call("DeleteMessageBatch", Entries=entries)
        finally:
            self._room.release()

    def _record(self, message: Json) -> Json:
        return {
            "messageId": message["MessageId"],
            "receiptHandle": message["ReceiptHandle"],
            "body": message["Body"],
            "attributes": message["Attributes"],
            "messageAttributes": {},
            "md5OfBody": message["MD5OfBody"],
            "eventSource": "aws:sqs",
            "eventSourceARN": self._emulator.queue_arn(self._queue),
            "awsRegion": REGION,
        }

    def _call(self, action: str, **parameters: Any) -> Json:
        return self._emulator.call("sqs", action, QueueUrl=self._emulator.queue_url(self._queue), **parameters)


def _succeeded(messages: list[Json], result: Json | None) -> list[Json]:
    """As on Lambda, a failure that names no message of the batch fails all of it."""
    failed = {failure.get("itemIdentifier") for failure in (result or {}).get("batchItemFailures") or ()}
    known = failed <= {message["MessageId"] for message in messages}
    return [message for message in messages if known and message["MessageId"] not in failed]


def run_schedule(function: Function, sweep: str, interval: float, first: float, stopping: threading.Event) -> None:
    due = time.monotonic() + first
    while not stopping.wait(due - time.monotonic()):
        due = time.monotonic() + interval
        with suppress(InvocationFailed):
            function.invoke({"sweep": sweep})

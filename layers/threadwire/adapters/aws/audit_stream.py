"""Publishes the audit table's new entries, as its stream reports them, on the account's default event bus."""

import base64
import bz2
import json
from collections.abc import Sequence
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from threadwire.core.base.ports import Json, Telemetry

SOURCE = "threadwire"
DETAIL_TYPE = "Threadwire Audit Event"
_ENTRIES_PER_CALL = 10


class AuditPublisher:
    def __init__(self, client: Any, stack: str, telemetry: Telemetry) -> None:
        self._client = client
        self._stack = stack
        self._telemetry = telemetry

    def publish(self, records: Sequence[Json]) -> str | None:
        """The sequence number of the first record that was not published, from which the stream must resume."""
        changes = [record["dynamodb"] for record in records]
        for start in range(0, len(changes), _ENTRIES_PER_CALL):
            batch = changes[start : start + _ENTRIES_PER_CALL]
            try:
                reply = self._client.put_events(Entries=[self._entry(change["NewImage"]) for change in batch])
            except (BotoCoreError, ClientError) as error:
                self._telemetry.log("audit_events_not_published", error=error)
                return str(batch[0]["SequenceNumber"])
            # EventBridge answers 200 even when it refuses some of the entries.
            for change, result in zip(batch, reply["Entries"], strict=True):
                if "ErrorCode" in result:
                    self._telemetry.log("audit_events_not_published", code=result["ErrorCode"])
                    return str(change["SequenceNumber"])
        return None

    def _entry(self, item: Json) -> Json:
        stored = item["doc"]
        document = json.loads(stored["S"] if "S" in stored else bz2.decompress(base64.b64decode(stored["B"])))
        detail = {"stack": self._stack, "format": int(item["format"]["N"]), **document}
        return {"Source": SOURCE, "DetailType": DETAIL_TYPE, "Detail": json.dumps(detail)}

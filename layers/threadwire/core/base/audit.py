"""The audit log: who did what and how it ended. Ids and outcomes only, never message text."""

import hashlib
from typing import ClassVar

from pydantic import Field

from threadwire.core.base.records import Key, Record, shard, sortable

Detail = str | int | bool | list[str] | dict[str, int]

OPERATIONS = "operations"  # stands for the thread in the entries of operators' commands


class AuditEntry(Record):
    kind: ClassVar[str] = "audit"

    id: str = ""
    at: float
    event: str
    thread: str
    binding: str = ""
    person: str = ""
    outcome: str = ""
    correlation_id: str = ""
    details: dict[str, Detail] = Field(default_factory=dict)

    def model_post_init(self, context: object, /) -> None:
        self.id = self.id or hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:20]

    def key(self) -> Key:
        return Key("audit", self.thread, f"{sortable(self.at)}#{self.id}")

    def indexes(self) -> dict[str, tuple[str, str]]:
        partitions = {"time": shard(self.thread), "binding": self.binding, "person": self.person}
        return {index: (partition, sortable(self.at)) for index, partition in partitions.items() if partition}

"""How a record is laid out as a DynamoDB item. `docs/reference/stored-data.md` describes it."""

import bz2
from collections.abc import Sequence
from typing import Any

from threadwire.core.base.formats import FORMAT, NewerFormat
from threadwire.core.base.records import Key, Record

Item = dict[str, Any]

# JSON escapes can swell a reply of the largest size past DynamoDB's 400 KB, and zlib cannot always undo that.
_COMPRESS_FROM = 16 * 1024


def key_attributes(key: Key) -> Item:
    return {"pk": {"S": key.pk}, "sk": {"S": key.sk}}


def encode(record: Record, revision: str) -> Item:
    item = key_attributes(record.key())
    item |= {"kind": {"S": record.kind}, "format": {"N": str(FORMAT)}, "revision": {"S": revision}}
    for index, (partition, position) in record.indexes().items():
        item |= {f"{index}_pk": {"S": partition}, f"{index}_sk": {"S": position}}
    document = record.model_dump_json()
    raw = document.encode()
    item["doc"] = {"S": document} if len(raw) < _COMPRESS_FROM else {"B": bz2.compress(raw)}
    return item


def decode[R: Record](kinds: Sequence[type[R]], item: Item) -> R | None:
    """None for an item of another kind."""
    if int(item["format"]["N"]) > FORMAT:
        raise NewerFormat(item["pk"]["S"])
    kind = next((kind for kind in kinds if kind.kind == item["kind"]["S"]), None)
    if kind is None:
        return None
    document = item["doc"]
    record = kind.model_validate_json(document["S"] if "S" in document else bz2.decompress(document["B"]))
    record.revision = item["revision"]["S"]
    return record

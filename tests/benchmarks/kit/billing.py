"""DynamoDB's units for the calls that the emulator recorded, by the rules of on-demand billing."""

import json
from collections import Counter
from math import ceil

from threadwire.core.base import resources

_KIB = 1024


class Units:
    """Give it every call in order, since what a write costs an index depends on the item that it replaces.

    It errs on the high side: a read is sized by its JSON, and a write whose condition failed counts as made.
    """

    def __init__(self):
        self._items = {}

    def of(self, call):
        """`read` and `write` units, and among the latter those of `write to indexes`."""
        request = json.loads(call.request)
        if call.action in ("GetItem", "Query"):
            return Counter(read=ceil(call.response_bytes / (4 * _KIB)) * (1 if request.get("ConsistentRead") else 0.5))
        if call.action != "TransactWriteItems":
            return self._write(request, 1)
        return sum((self._write(each, 2) for action in request["TransactItems"] for each in action.values()), Counter())

    def _write(self, request, factor):
        new = request.get("Item", {})
        key = (request["TableName"], *((new or request["Key"])[name]["S"] for name in ("pk", "sk")))
        old, self._items[key] = self._items.get(key, {}), new
        units = max(1, *(ceil(_size(item) / _KIB) for item in (old, new)))
        indexed = 0
        for index in resources.TABLES[request["TableName"].rpartition("-")[2]]:
            was, now = (item.get(f"{index.name}_sk") for item in (old, new))
            entries = bool(was) + bool(now) if was != now else bool(now and index.whole_items)
            indexed += entries * (units if index.whole_items else 1)
        return Counter({"write": factor * units + indexed, "write to indexes": indexed})


def _size(item):
    return sum(len(name) + len(text.encode()) for name, value in item.items() for text in value.values())

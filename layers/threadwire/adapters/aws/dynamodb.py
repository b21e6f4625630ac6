"""The `Store` port on DynamoDB."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from botocore.exceptions import ClientError

from threadwire.adapters.aws.items import Item, decode, encode, key_attributes
from threadwire.core.base import resources
from threadwire.core.base.formats import FORMAT
from threadwire.core.base.ports import Runtime
from threadwire.core.base.records import Conflict, Delete, Key, Record, Write, sortable
from threadwire.core.base.resources import TableName
from threadwire.core.base.waits import up_to

_ATTEMPTS = 8
# botocore retries none of these, though nothing was written and a second try usually passes.
_CONTENTION = {
    "TransactionConflict",
    "TransactionConflictException",
    "ThrottlingError",
    "ProvisionedThroughputExceeded",
}
_CHANGED = {"ConditionalCheckFailed", "ConditionalCheckFailedException"}


class DynamoDb:
    def __init__(self, client: Any, environment: Mapping[str, str], runtime: Runtime) -> None:
        self._client = client
        self._environment = environment
        self._runtime = runtime

    def get[R: Record](self, kind: type[R], key: Key) -> R | None:
        reply = self._client.get_item(TableName=self._name(key.table), Key=key_attributes(key), ConsistentRead=True)
        return decode([kind], reply["Item"]) if "Item" in reply else None

    def query[R: Record](
        self, kinds: Sequence[type[R]], prefix: Key, *, newest_first: bool = False, limit: int | None = None
    ) -> Iterator[R]:
        options: Item = {"ScanIndexForward": not newest_first} | ({"Limit": limit} if limit else {})
        return islice(_records(kinds, self._partition(prefix, options)), limit)

    def listed[R: Record](
        self, kind: type[R], table: TableName, index: str, partition: str, start: str, end: str
    ) -> Iterator[R]:
        return _records([kind], self._index(table, index, partition, start, end))

    def listed_keys(self, table: TableName, index: str, partition: str, end: str) -> Iterator[Key]:
        return _keys(table, self._index(table, index, partition, "0", end))

    def keys(self, table: TableName, pk: str) -> Iterator[Key]:
        return _keys(table, self._partition(Key(table, pk, ""), {"ProjectionExpression": "pk, sk"}))

    def scan[R: Record](self, kinds: Sequence[type[R]], table: TableName) -> Iterator[R]:
        return _records(kinds, self._pages("scan", table, {"ConsistentRead": True}))

    def commit(self, *writes: Write) -> None:
        revision = self._runtime.new_id()[:16]
        actions = [self._action(write, revision) for write in writes]
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                self._send(actions)
                break
            except ClientError as error:
                reasons = _reasons(error)
                changed = {i: reason.get("Item") for i, reason in enumerate(reasons) if reason["Code"] in _CHANGED}
                # Our own revision is there when botocore repeated a write whose answer it had lost.
                if any(item and item["revision"]["S"] == revision for item in changed.values()):
                    break
                if changed:
                    raise _conflict([(writes[i].record, item) for i, item in changed.items()]) from None
                if attempt == _ATTEMPTS or not any(reason["Code"] in _CONTENTION for reason in reasons):
                    raise
                self._runtime.sleep(up_to(0.005 * 2**attempt, self._runtime))
        for write in writes:
            write.record.revision = None if isinstance(write, Delete) else revision

    def erase(self, key: Key, *, expired_by: float | None = None) -> bool:
        condition, values = "#format <= :format", {":format": {"N": str(FORMAT)}}
        if expired_by is not None:
            condition += " AND expiry_sk <= :now"
            values[":now"] = {"S": sortable(expired_by)}
        try:
            self._client.delete_item(
                TableName=self._name(key.table),
                Key=key_attributes(key),
                ConditionExpression=condition,
                ExpressionAttributeNames={"#format": "format"},
                ExpressionAttributeValues=values,
            )
        except ClientError as error:
            if error.response["Error"]["Code"] not in _CHANGED:
                raise
            return False
        return True

    def _action(self, write: Write, revision: str) -> tuple[str, Item]:
        record = write.record
        request: Item = {"TableName": self._name(record.key().table), "ReturnValuesOnConditionCheckFailure": "ALL_OLD"}
        if not isinstance(write, Delete) and write.overwrite:
            request["ConditionExpression"] = "attribute_not_exists(pk) OR #format <= :format"
            request["ExpressionAttributeNames"] = {"#format": "format"}
            request["ExpressionAttributeValues"] = {":format": {"N": str(FORMAT)}}
        elif record.revision is None:
            request["ConditionExpression"] = "attribute_not_exists(pk)"
        else:
            request["ConditionExpression"] = "revision = :as_read"
            request["ExpressionAttributeValues"] = {":as_read": {"S": record.revision}}
        if isinstance(write, Delete):
            return "Delete", request | {"Key": key_attributes(record.key())}
        return "Put", request | {"Item": encode(record, revision)}

    def _send(self, actions: list[tuple[str, Item]]) -> None:
        match actions:
            case [("Put", request)]:
                self._client.put_item(**request)
            case [("Delete", request)]:
                self._client.delete_item(**request)
            case _:
                self._client.transact_write_items(TransactItems=[{verb: request} for verb, request in actions])

    def _partition(self, prefix: Key, options: Item) -> Iterator[Item]:
        condition, values = "pk = :pk", {":pk": {"S": prefix.pk}}
        if prefix.sk:
            condition += " AND begins_with(sk, :prefix)"
            values[":prefix"] = {"S": prefix.sk}
        request = {"KeyConditionExpression": condition, "ExpressionAttributeValues": values, "ConsistentRead": True}
        return self._pages("query", prefix.table, request | options)

    def _index(self, table: TableName, index: str, partition: str, start: str, end: str) -> Iterator[Item]:
        request = {
            "IndexName": index,
            "KeyConditionExpression": f"{index}_pk = :pk AND {index}_sk BETWEEN :start AND :end",
            "ExpressionAttributeValues": {":pk": {"S": partition}, ":start": {"S": start}, ":end": {"S": end}},
        }
        return self._pages("query", table, request)

    def _pages(self, operation: str, table: TableName, request: Item) -> Iterator[Item]:
        while True:
            page = getattr(self._client, operation)(TableName=self._name(table), **request)
            yield from page["Items"]
            if "LastEvaluatedKey" not in page:
                return
            request = request | {"ExclusiveStartKey": page["LastEvaluatedKey"]}

    def _name(self, table: TableName) -> str:
        return self._environment[resources.table_variable(table)]


def _records[R: Record](kinds: Sequence[type[R]], items: Iterator[Item]) -> Iterator[R]:
    return (record for item in items if (record := decode(kinds, item)))


def _keys(table: TableName, items: Iterator[Item]) -> Iterator[Key]:
    return (Key(table, item["pk"]["S"], item["sk"]["S"]) for item in items)


def _reasons(error: ClientError) -> list[Item]:
    """Why each write failed, in the same shape for one write as for a transaction."""
    response: Item = dict(error.response)
    return response.get("CancellationReasons") or [{"Code": response["Error"]["Code"], "Item": response.get("Item")}]


def _conflict(changed: list[tuple[Record, Item | None]]) -> Conflict:
    return Conflict({record.key(): decode([type(record)], item) if item else None for record, item in changed})

"""A DynamoDB client on ministack's own handlers, in this process, so that every condition is really evaluated."""

import base64
import json

from botocore.exceptions import ClientError, ReadTimeoutError
from ministack.services import dynamodb

from threadwire.core.base import resources
from threadwire_sandbox.emulator import table_definition

ENVIRONMENT = {resources.table_variable(table): f"simulated-{table}" for table in resources.TABLES}
LATENCY = 0.006
_HANDLERS = {
    "get_item": dynamodb._get_item,
    "put_item": dynamodb._put_item,
    "delete_item": dynamodb._delete_item,
    "query": dynamodb._query,
    "scan": dynamodb._scan,
    "transact_write_items": dynamodb._transact_write_items,
}


def create_tables():
    dynamodb.reset()
    for table in resources.TABLES:
        dynamodb._create_table(table_definition(table, f"simulated-{table}"))


def serve(operation, request):
    wire = json.dumps(request, default=lambda raw: base64.b64encode(raw).decode())
    status, _, body = _HANDLERS[operation](json.loads(wire))
    answer = json.loads(body, object_hook=lambda node: {"B": base64.b64decode(node["B"])} if "B" in node else node)
    if status != 200:
        raise ClientError({"Error": {"Code": answer["__type"].rpartition("#")[2]}, **answer}, operation)
    return answer


class Direct:
    """For a test's own reads and writes: no time passes, and nothing goes wrong."""

    def __getattr__(self, operation):
        return lambda **request: serve(operation, request)


class Client:
    def __init__(self, world, process):
        self._world = world
        self._process = process

    def __getattr__(self, operation):
        return lambda **request: self._call(operation, request)

    def _call(self, operation, request):
        chaos = self._world.chaos
        errors = {
            "throttle": lambda: _error("ProvisionedThroughputExceededException"),
            "time out after": lambda: ReadTimeoutError(endpoint_url="dynamodb"),
        }
        if operation == "transact_write_items":
            reasons = [{"Code": "TransactionConflict"}] + [{"Code": "None"}] * (len(request["TransactItems"]) - 1)
            errors["transaction conflict"] = lambda: _error("TransactionCanceledException", CancellationReasons=reasons)
        elif operation in ("put_item", "delete_item"):
            errors["transaction conflict"] = lambda: _error("TransactionConflictException")
        if "transaction conflict" in errors:
            errors["lands late"] = errors["time out after"]

        def effect():
            if operation == "put_item" and chaos.pick("botocore", ("resent",)):
                serve(operation, request)  # botocore lost the answer, and tried again by itself
            answer = serve(operation, request)
            if "TransactItems" in request:
                self._process.committed_at = self._world.clock.now
            for action in request.get("TransactItems", ()):
                if "Put" in action and action["Put"]["Item"]["kind"]["S"] == "ask":
                    self._world.stored_asks.append(action["Put"]["Item"]["sk"]["S"].rpartition("/")[2])
            return answer

        answer = chaos.call(self._process, f"dynamodb.{operation}", LATENCY, effect, errors)
        if operation == "query" and "IndexName" in request:
            answer["Items"] = self._lagging(request, answer["Items"])
        elif operation == "query" and chaos.pick("query", ("torn read",)):
            answer["Items"] = self._torn(request, answer["Items"])
        return answer

    def _lagging(self, request, current):
        """An index can be as it was at the read before: without what is new, and with what has gone."""
        shard = (request["TableName"], request["IndexName"], request["ExpressionAttributeValues"][":pk"]["S"])
        earlier, self._world.indexes[shard] = self._world.indexes.get(shard, []), current
        return earlier if self._world.chaos.pick("index", ("index lag",)) else current

    def _torn(self, request, earlier):
        """A query reads item by item, so a transaction can fall between two of them."""
        self._process.sleep(0.05)
        cut = self._world.random.choice(["live/h", "live/p", "live/w"])
        later = serve("query", request)["Items"]
        return [item for item in earlier if item["sk"]["S"] < cut] + [item for item in later if item["sk"]["S"] >= cut]


def _error(code, **more):
    return ClientError({"Error": {"Code": code}, **more}, "dynamodb")

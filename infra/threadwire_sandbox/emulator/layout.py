"""The requests that create what `resources` describes."""

import json
from typing import Any

from threadwire.core.base import resources
from threadwire.core.base.resources import QueueName, TableName


def table_definition(name: TableName, physical_name: str) -> dict[str, Any]:
    """The arguments of `CreateTable`."""
    indexes = resources.LINKS_INDEXES if name == "links" else resources.TABLES[name]
    prefixes = ["", *(f"{index.name}_" for index in indexes)]
    return {
        "TableName": physical_name,
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": _keys(""),
        "AttributeDefinitions": [
            {"AttributeName": prefix + key, "AttributeType": "S"} for prefix in prefixes for key in ("pk", "sk")
        ],
        "GlobalSecondaryIndexes": [
            {
                "IndexName": index.name,
                "KeySchema": _keys(f"{index.name}_"),
                "Projection": {"ProjectionType": "ALL" if index.whole_items else "KEYS_ONLY"},
            }
            for index in indexes
        ],
    }


def queue_attributes(name: QueueName, function_timeout: int, dead_letters_arn: str) -> dict[str, str]:
    redrive = {"deadLetterTargetArn": dead_letters_arn, "maxReceiveCount": resources.QUEUES[name].max_receives}
    return {
        "VisibilityTimeout": str(resources.visibility_timeout(function_timeout)),
        "RedrivePolicy": json.dumps(redrive),
    }


def _keys(prefix: str) -> list[dict[str, str]]:
    return [{"AttributeName": f"{prefix}pk", "KeyType": "HASH"}, {"AttributeName": f"{prefix}sk", "KeyType": "RANGE"}]

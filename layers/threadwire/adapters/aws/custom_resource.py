"""Answering CloudFormation for a custom resource."""

import json
import urllib.request

from threadwire.core.base.ports import Json


def respond(event: Json, physical_id: str, outcome: Json) -> None:
    """`outcome` has `Data` for the template, or `Status: FAILED` and a `Reason`."""
    answer = {key: event[key] for key in ("StackId", "RequestId", "LogicalResourceId")}
    answer |= {"PhysicalResourceId": physical_id, "Status": "SUCCESS", **outcome}
    # The URL is signed for an empty content type.
    request = urllib.request.Request(
        event["ResponseURL"], json.dumps(answer).encode(), {"Content-Type": ""}, method="PUT"
    )
    urllib.request.urlopen(request, timeout=10).close()

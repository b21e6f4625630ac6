"""A CloudFormation custom resource: during a deploy, works out the stack's capacity from the account's quota."""

import json
import urllib.request
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from threadwire.adapters.aws import clients
from threadwire.core.base import capacity


def handler(event: dict[str, Any], _context: object) -> None:
    answer = {key: event[key] for key in ("StackId", "RequestId", "LogicalResourceId")}
    answer |= {"PhysicalResourceId": "capacity", "Status": "SUCCESS"}
    if event["RequestType"] != "Delete":
        answer |= _look_up()
    # The URL is signed for an empty content type.
    request = urllib.request.Request(
        event["ResponseURL"], json.dumps(answer).encode(), {"Content-Type": ""}, method="PUT"
    )
    urllib.request.urlopen(request, timeout=10).close()


def _look_up() -> dict[str, Any]:
    try:
        quota = clients.client("lambda").get_account_settings()["AccountLimit"]["UnreservedConcurrentExecutions"]
    except (BotoCoreError, ClientError) as error:
        reason = f"Could not read the account's Lambda quota. Set `concurrency` to deploy without it. {error}"
        return {"Status": "FAILED", "Reason": reason}
    turns = capacity.turns_at_once(quota)
    return {"Data": {"Turns": str(turns), "Helpers": str(capacity.helpers_at_once(turns))}}

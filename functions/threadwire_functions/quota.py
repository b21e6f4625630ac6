"""A CloudFormation custom resource: during a deploy, works out the stack's capacity from the account's quota."""

from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from threadwire.adapters.aws import clients, custom_resource
from threadwire.core.base import capacity


def handler(event: dict[str, Any], _context: object) -> None:
    custom_resource.respond(event, "capacity", {} if event["RequestType"] == "Delete" else _look_up())


def _look_up() -> dict[str, Any]:
    try:
        quota = clients.client("lambda").get_account_settings()["AccountLimit"]["UnreservedConcurrentExecutions"]
    except (BotoCoreError, ClientError) as error:
        reason = f"Could not read the account's Lambda quota. Set `concurrency` to deploy without it. {error}"
        return {"Status": "FAILED", "Reason": reason}
    turns = capacity.turns_at_once(quota)
    return {"Data": {"Turns": str(turns), "Helpers": str(capacity.helpers_at_once(turns))}}

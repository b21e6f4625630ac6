"""A CloudFormation custom resource: stops a deploy that would undo `threadwire apply`, before any worker changes.

Its physical id is the deploy's. So CloudFormation deletes the old deploy's resource once a new one has succeeded, and
the new one's if it rolls back.
"""

import os
from pathlib import Path

from threadwire.adapters.aws import clients, custom_resource
from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.adapters.aws.telemetry import CloudWatch, describe
from threadwire.adapters.config.code import code_hash
from threadwire.bootstrap import live_config
from threadwire.core.base import resources
from threadwire.core.base.ports import Json
from threadwire.core.base.text import cut_bytes
from threadwire.usecases.operations import config_history as history

_FIELDS_BYTES = 600  # CloudFormation takes an answer of 4,096 bytes, and shows less


def handler(event: Json, _context: object) -> None:
    current = event.get("PhysicalResourceId", "none")
    try:
        physical_id, outcome = _change(event, current), {}
    except history.WouldUndoApply as refusal:
        physical_id, outcome = current, _failed(_explained(refusal))
    except Exception as error:  # with no answer, the deploy would wait for its timeout
        CloudWatch(os.environ[resources.STACK]).log("config_guard_failed", error=error)
        physical_id, outcome = current, _failed(f"The applied config could not be read. {describe(error)}")
    custom_resource.respond(event, physical_id, outcome)


def _change(event: Json, current: str) -> str:
    store, archive = DynamoDb(clients.client("dynamodb"), os.environ, SystemRuntime()), live_config.archive()
    if event["RequestType"] == "Delete":
        history.end_deploy(store, archive, current)
        return current
    deploy, discard = (str(event["ResourceProperties"][name]) for name in ("Deploy", "DiscardApplied"))
    before = history.read_history(store, archive, current) if event["RequestType"] == "Update" else None
    if deploy != current:
        config = Path(os.environ[resources.CONFIG_PATH]).read_text(encoding="utf-8")
        history.begin_deploy(archive, deploy, config, code_hash(), before, discard=discard)
    return deploy


def _explained(refusal: history.WouldUndoApply) -> str:
    version = history.version_tag(refusal.version)
    return (
        "This deploy would undo what `threadwire apply` changed. Bring your config up to date (`threadwire apply "
        f"--diff` compares it with the live one), or deploy with -c discardApplied={version} "
        f"to go ahead. The fields: {cut_bytes('; '.join(refusal.fields), _FIELDS_BYTES)}"
    )


def _failed(reason: str) -> Json:
    return {"Status": "FAILED", "Reason": reason}

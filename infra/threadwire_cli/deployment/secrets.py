"""A deployment's secrets, which an operator writes and looks for but never needs to read."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from threadwire.core.base import resources
lazy from threadwire_cli.deployment.base import Deployment


def unset(target: Deployment, wanted: Iterable[str]) -> list[str]:
    client, listed = target.client("secretsmanager"), list(wanted)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda path: _describe(client, resources.secret_id(target.name, path)), listed))
    return [path for path, secret in zip(listed, found, strict=True) if not _has_value(secret)]


def changed_at(target: Deployment, path: str) -> float:
    secret = _describe(target.client("secretsmanager"), resources.secret_id(target.name, path))
    return float(secret["LastChangedDate"].timestamp()) if "LastChangedDate" in secret else 0


def put(target: Deployment, path: str, value: str) -> None:
    client, name = target.client("secretsmanager"), resources.secret_id(target.name, path)
    secret = _describe(client, name)
    if not secret:
        client.create_secret(Name=name, SecretString=value)
        return
    if secret.get("DeletedDate"):
        client.restore_secret(SecretId=name)
    client.put_secret_value(SecretId=name, SecretString=value)


def _describe(client: Any, name: str) -> dict[str, Any]:
    try:
        return dict(client.describe_secret(SecretId=name))
    except client.exceptions.ResourceNotFoundException:
        return {}


def _has_value(secret: dict[str, Any]) -> bool:
    stages = secret.get("VersionIdsToStages", {}).values()
    return not secret.get("DeletedDate") and any("AWSCURRENT" in stage for stage in stages)

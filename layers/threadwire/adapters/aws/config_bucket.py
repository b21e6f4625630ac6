"""The `ConfigArchive` port on a versioned S3 bucket."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from threadwire.core.config.applied import Deployed, VersionUnreadable

BUCKET = "THREADWIRE_CONFIG_BUCKET"
DEPLOY = "THREADWIRE_DEPLOY"
APPLIED = "applied.json"
_DEPLOYED = "deployed.json"


class ConfigBucket:
    def __init__(self, connect: Callable[[], Any], bucket: str) -> None:
        self._connect = connect
        self._bucket = bucket

    @cached_property
    def _client(self) -> Any:
        """Made late: a deployment in which nothing was applied never calls S3."""
        return self._connect()

    def deployed(self, deploy: str) -> Deployed | None:
        try:
            reply = self._client.get_object(Bucket=self._bucket, Key=f"{deploy}/{_DEPLOYED}")
        except self._client.exceptions.NoSuchKey:
            return None
        return Deployed.model_validate_json(reply["Body"].read())

    def keep_deployed(self, deploy: str, deployed: Deployed) -> None:
        self._put(f"{deploy}/{_DEPLOYED}", deployed.model_dump_json())

    def version(self, deploy: str, version: str) -> str:
        try:
            reply = self._client.get_object(Bucket=self._bucket, Key=f"{deploy}/{APPLIED}", VersionId=version)
            return str(reply["Body"].read().decode())
        except (BotoCoreError, ClientError) as error:
            raise VersionUnreadable(str(error)) from error

    def add_version(self, deploy: str, config: str) -> str:
        return str(self._put(f"{deploy}/{APPLIED}", config)["VersionId"])

    def erase(self, deploy: str) -> None:
        for page in self._client.get_paginator("list_object_versions").paginate(
            Bucket=self._bucket, Prefix=f"{deploy}/"
        ):
            for found in (*page.get("Versions", ()), *page.get("DeleteMarkers", ())):
                self._client.delete_object(Bucket=self._bucket, Key=found["Key"], VersionId=found["VersionId"])

    def _put(self, key: str, text: str) -> Any:
        return self._client.put_object(Bucket=self._bucket, Key=key, Body=text.encode(), ContentType="application/json")

"""The `Bucket` port on S3."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import Any

from botocore.exceptions import ClientError

from threadwire.core.base import limits
from threadwire.core.base.bucket import NotInBucket, thread_prefix

BUCKET = "THREADWIRE_FILE_BUCKET"  # the variable that holds its name
_CHUNK_BYTES = limits.MIB


class FileBucket:
    def __init__(self, connect: Callable[[], Any], name: str) -> None:
        self._connect = connect
        self._name = name

    @cached_property
    def _client(self) -> Any:
        """Made late, so that a turn with no file does not pay for it."""
        return self._connect()

    def put(self, key: str, chunks: Iterable[bytes]) -> None:
        # One request stores all or nothing. It needs the length first, and to start again if it is retried.
        with SpooledTemporaryFile(max_size=2 * _CHUNK_BYTES) as spool:
            spool.writelines(chunks)
            spool.seek(0)
            self._client.put_object(Bucket=self._name, Key=key, Body=spool)

    def read(self, key: str, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        if end is not None and end <= start:  # S3 ignores such a range, and would send everything
            return
        span = {"Range": f"bytes={start}-{'' if end is None else end - 1}"} if start or end else {}
        try:
            body = self._client.get_object(Bucket=self._name, Key=key, **span)["Body"]
        except ClientError as error:
            match error.response["Error"]["Code"]:
                case "NoSuchKey":
                    raise NotInBucket(key) from None
                case "InvalidRange":  # it starts past the end
                    return
            raise
        with closing(body):
            yield from body.iter_chunks(_CHUNK_BYTES)

    def erase(self, thread: str, *, written_before: float = math.inf) -> int:
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self._name, Prefix=thread_prefix(thread))
        found = (each for page in pages for each in page.get("Contents", ()))
        keys = [each["Key"] for each in found if each["LastModified"].timestamp() < written_before]
        for key in keys:
            self._client.delete_object(Bucket=self._name, Key=key)
        return len(keys)

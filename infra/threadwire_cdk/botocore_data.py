"""Cuts botocore's data down to what a function reads.

To make one client, stock botocore lists its 400 service folders and parses a megabyte of endpoints. That is a third
of a cold start. Only data is changed here, never botocore's code, and every operation and partition stays.
"""

import gzip
import json
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

_PROSE = {"documentation", "documentationUrl"}


def slim(data: Path, services: Collection[str]) -> None:
    """Rewrite a `botocore/data` folder in place so that it serves only these services."""
    for folder in data.iterdir():
        if folder.is_dir() and folder.name not in services:
            shutil.rmtree(folder)
    prefixes = {_slim_service(data / service) for service in services}

    endpoints = _read(data / "endpoints.json")
    for partition in endpoints["partitions"]:
        partition["services"] = {name: hosts for name, hosts in partition["services"].items() if name in prefixes}
    _replace(data / "endpoints.json", endpoints)


def _slim_service(service: Path) -> str:
    """Returns the service's name in `endpoints.json`."""
    *older, newest = sorted(service.iterdir())
    for version in older:
        shutil.rmtree(version)
    for file in list(newest.iterdir()):
        if file.name.startswith("examples-"):
            file.unlink()
        else:
            _replace(file, _without_prose(_read(file)))
    return str(_read(newest / "service-2.json")["metadata"]["endpointPrefix"])


def _without_prose(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_prose(item) for item in value]
    if isinstance(value, dict):
        # A shape may have a member called "documentation", but a member is never a string.
        # The prose is blanked and not removed, since botocore reads that key of S3's client parameters.
        return {key: "" if key in _PROSE and type(item) is str else _without_prose(item) for key, item in value.items()}
    return value


def _read(file: Path) -> Any:
    content = file.read_bytes()
    return json.loads(gzip.decompress(content) if file.suffix == ".gz" else content)


def _replace(file: Path, value: Any) -> None:
    file.unlink()
    file.with_name(file.name.removesuffix(".gz")).write_text(json.dumps(value, separators=(",", ":")))

"""The file that `--secrets` names: YAML or JSON, `{"<namespace>/<name>": {"<key>": "<value>"}}`."""

import re
from collections.abc import Iterator
from pathlib import Path

from threadwire.adapters.config.documents import read_documents
from threadwire.core.config import ConfigError
from threadwire.core.config.faults import Document, Fault

_SHAPE = 'Write it as {"default/slack": {"botToken": "…", "signingSecret": "…"}}.'
_PART = r"[A-Za-z0-9_+=.@-]+"  # what Secrets Manager allows in a name


def load_secrets(path: Path) -> dict[str, str]:
    """Values by `<namespace>/<name>/<key>`. Raises `ConfigError`, which never quotes a value."""
    secrets: dict[str, str] = {}
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ConfigError([Fault(str(path), 0, "", f"cannot be read: {error.strerror}.")]) from None
    for document, repeated_keys in read_documents(content, str(path)):
        if faults := [*repeated_keys, *_faults(document)]:
            raise ConfigError(faults)
        secrets |= {f"{name}/{key}": str(value) for name, keys in document.data.items() for key, value in keys.items()}
    return {path: value for path, value in secrets.items() if value}


def as_written(path: str) -> str:
    """How the file gives the secret `<namespace>/<name>/<key>`."""
    name, _, key = path.rpartition("/")
    return f'{{"{name}": {{"{key}": "…"}}}}'


def _faults(document: Document) -> Iterator[Fault]:
    if not isinstance(document.data, dict):
        yield document.fault((), f"is not a mapping. {_SHAPE}")
        return
    for name, keys in document.data.items():
        if not re.fullmatch(f"{_PART}/{_PART}", name) or not isinstance(keys, dict):
            yield document.fault((name,), f"must be <namespace>/<name>, and hold keys with their values. {_SHAPE}")
            continue
        for key, value in keys.items():
            if not re.fullmatch(_PART, key):
                # With no space after its colon, a value is read as part of its key.
                yield document.fault((name,), f"has a key with more than letters, digits and _+=.@- in it. {_SHAPE}")
            elif type(value) not in (str, int):
                yield document.fault((name, key), "must be text. Put the value in quotes.")

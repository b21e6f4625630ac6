"""An audit entry as a line of JSON, or in words."""

import json

from threadwire.core.base.audit import AuditEntry
from threadwire_cli.base.output import timestamp


def as_json(entry: AuditEntry) -> str:
    return json.dumps(entry.model_dump() | {"at": timestamp(entry.at)})


def described(entry: AuditEntry) -> str:
    details = {"person": entry.person, **entry.details}
    pairs = [f"{name}={_word(value)}" for name, value in details.items() if value not in ("", [], {})]
    return " ".join([entry.outcome, *pairs]).strip()


def _word(value: object) -> str:
    if isinstance(value, str) and " " not in value:
        return value
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)

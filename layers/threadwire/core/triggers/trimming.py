"""A sender's text made fit for a queue and a card: redacted first, since half a secret is not recognised, then cut."""

import hashlib
import json
from collections.abc import Iterable

from threadwire.core.base import limits
from threadwire.core.base.redact import redact
from threadwire.core.base.text import cut, one_line, well_formed

_NAME_UNITS = 255
_LONGEST_SECRET = 4 * limits.KIB


def name(value: object) -> str:
    return one_line(_trimmed(str(value), _NAME_UNITS))


def url(value: object) -> str:
    usable = isinstance(value, str) and value.startswith(("http://", "https://")) and len(value) <= limits.URL_BYTES
    return one_line(_trimmed(str(value), limits.URL_BYTES)) if usable else ""


def body(entries: Iterable[str], entry_units: int = limits.UNTRUSTED_FIELD_UNITS) -> str:
    kept = ""
    for entry in filter(None, entries):
        kept += _trimmed(entry, entry_units) + "\n"
        if len(kept) > limits.ALERT_BODY_UNITS:
            break
    return cut(kept.strip(), limits.ALERT_BODY_UNITS)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def _trimmed(text: str, limit: int) -> str:
    return cut(redact(well_formed(text[: limit + _LONGEST_SECRET])), limit)

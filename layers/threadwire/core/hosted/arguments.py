"""A model's arguments: checked against the tool's schema, and put where they can change nothing else."""

import json
import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

from threadwire.core.base import limits
from threadwire.core.base.text import cut, well_formed
from threadwire.core.hosted.schemas import mismatch

PLACEHOLDER = re.compile(r"\{(\w+)\}", re.ASCII)
_FAULT_UNITS = 300


class BadArguments(Exception):
    """Its message goes back to the model."""


def parsed(text: str) -> dict[str, Any] | None:
    """The JSON object in `text`, if that is what it is. Models send nothing at all for a tool without arguments."""
    try:
        value = json.loads(text.strip() or "{}")
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except ValueError, RecursionError:
        return None
    return value if isinstance(value, dict) else None


def checked(text: str, schema: dict[str, Any]) -> dict[str, Any]:
    if (arguments := parsed(text)) is None:
        raise BadArguments("the arguments are not a JSON object")
    if fault := mismatch(arguments, schema):
        raise BadArguments(cut(well_formed(fault), _FAULT_UNITS))
    return arguments


def refuse_undeclared(arguments: dict[str, Any], schema: dict[str, Any]) -> None:
    """JSON Schema lets any further property through, and a server may act on one that nobody meant to offer."""
    declared = schema.get("properties", {})
    if not schema.get("additionalProperties") and arguments.keys() - declared.keys():
        raise BadArguments(f"the only arguments are: {', '.join(declared) or 'none'}")


def window(arguments: dict[str, Any], now: float) -> tuple[float, float]:
    """The start and the end that `minutes` and `end` mean."""
    try:
        moment = datetime.fromisoformat(arguments["end"]) if "end" in arguments else datetime.fromtimestamp(now, UTC)
        end = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
    except ValueError, OverflowError:
        raise BadArguments("end must be a time such as 2026-01-31T14:00:00Z") from None
    if (start := end - arguments.get("minutes", 60) * limits.MINUTE) < 0:
        raise BadArguments("the window must begin after 1970")
    return start, end


def http_request(method: str, url: str, fixed: dict[str, str], arguments: dict[str, Any]) -> tuple[str, bytes]:
    """The URL and the body of a call."""
    in_path = PLACEHOLDER.findall(url)
    url = PLACEHOLDER.sub(lambda found: _segment(found[1], arguments[found[1]]), url)
    rest = {name: value for name, value in arguments.items() if name not in in_path}
    query, body = list(fixed.items()), b""
    if method in ("GET", "DELETE"):
        for name, value in rest.items():
            if name not in fixed and value is not None:
                query += [(name, _as_text(each)) for each in (value if isinstance(value, list) else [value])]
    else:
        body = json.dumps(rest, ensure_ascii=False).encode()
    return f"{url}?{urlencode(query)}" if query else url, body


def _segment(name: str, value: object) -> str:
    text = _as_text(value)
    # Escaping is not enough: some servers decode a path, even twice, before they resolve it.
    if not text.strip(". ") or re.search(r"[/\\;\x00-\x1f]|%[0-9A-Fa-f]{2}", text):
        raise BadArguments(f"{name} is one part of a path: not empty, not only dots, and without /, \\, ; or %-escapes")
    return quote(text, safe="")


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

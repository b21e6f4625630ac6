"""JSON from an agent: parsed within bounds, read without trusting its shape, and written out again exactly.

Parsed, a number with a fraction or an exponent is the `bytes` of its digits, which a float might not give back. An
object with one member or none is a tuple, since a dict takes 40 times the bytes of such an object. So read a parsed
value only through the functions here.
"""

import io
import json
from itertools import accumulate
from typing import Any

from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.base.estimate import tokens
from threadwire.core.base.ports import Json
from threadwire.core.base.text import well_formed

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_DEPTH_CHANGE = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))


def _compact(members: Json) -> object:
    return members if len(members) > 1 else tuple(*members.items())


_DECODER = json.JSONDecoder(object_hook=_compact, parse_float=str.encode)


def parse(raw: bytes) -> Any:
    _check_structure(raw)
    try:
        return _DECODER.decode(raw.decode("utf-8-sig", "replace"))
    except ValueError:
        raise AgentError(Fault.GARBAGE, "not JSON") from None


def _check_structure(raw: bytes) -> None:
    if raw.count(b"[") + raw.count(b"{") <= limits.AGENT_JSON_DEPTH:
        return
    marks = raw.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    brackets = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    if max(accumulate(map(_DEPTH_CHANGE.__getitem__, brackets)), default=0) > limits.AGENT_JSON_DEPTH:
        raise AgentError(Fault.GARBAGE, "JSON nested too deeply")
    # Parsed, an array takes up to 50 times its bytes.
    if brackets.count(b"[") > limits.AGENT_JSON_ARRAYS:
        raise AgentError(Fault.TOO_LARGE, "too many JSON arrays")


def is_object(value: object) -> bool:
    return isinstance(value, dict | tuple)


def as_object(value: object) -> Json:
    if isinstance(value, dict):
        return value
    return {value[0]: value[1]} if value and isinstance(value, tuple) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return well_formed(value) if isinstance(value, str) else ""


def estimated_tokens(value: object) -> int:
    """An object that is held as a tuple comes out as an array, which is just as long."""
    return tokens(json.dumps(value, ensure_ascii=False, default=bytes.decode))


class _Full(Exception):
    pass


def written(value: object, most: int, *, indented: bool = False) -> str:
    """JSON text, on one line unless `indented`, or its first `most` characters.

    Keys are sorted, since servers reorder them between two reads of one task.
    """
    out = io.StringIO()
    try:
        _write(value, out, most, "\n" if indented else "")
    except _Full:
        return out.getvalue()[:most]
    return out.getvalue()


def _write(value: object, out: io.StringIO, most: int, margin: str) -> None:
    """`margin` is what starts a new line at this depth, or empty to stay on one line."""
    inner = margin and margin + "  "
    comma = "," + (inner or " ")
    if is_object(value):
        members = as_object(value)
        out.write("{")
        for index, key in enumerate(sorted(members)):
            out.write(f"{comma if index else inner}{_scalar(key, most)}: ")
            _write(members[key], out, most, inner)
        out.write(f"{margin if members else ''}}}")
    elif isinstance(value, list):
        out.write("[")
        for index, item in enumerate(value):
            out.write(comma if index else inner)
            _write(item, out, most, inner)
        out.write(f"{margin if value else ''}]")
    else:
        out.write(_scalar(value, most))
    if out.tell() > most:
        raise _Full


def _scalar(value: object, most: int) -> str:
    if isinstance(value, bytes):
        return value.decode()
    text = json.dumps(value[:most] if isinstance(value, str) else value, ensure_ascii=False)
    if text.isprintable():
        return text
    # Escaped, a character that cannot be seen, or that reorders its neighbours, cannot hide from an approver.
    return text.translate({ord(char): json.dumps(char)[1:-1] for char in set(text) if not char.isprintable()})

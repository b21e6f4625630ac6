"""Running a parsed template."""

import operator
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Self

from threadwire.core.base import limits
from threadwire.core.triggers.template.nodes import (
    Body,
    Choice,
    Constant,
    Expression,
    Read,
    Template,
    TemplateError,
    Value,
)


class Withheld(bytes):
    """Text that a template can test but not write: `stand_in` is written for it, and for any slice of it."""

    stand_in: bytes

    def __new__(cls, text: bytes, stand_in: bytes) -> Self:
        withheld = super().__new__(cls, text)
        withheld.stand_in = stand_in
        return withheld


def render(template: Template, values: Mapping[str, bytes]) -> str:
    """`values` has each name in `template.reads`. Raises `TemplateError`."""
    output = bytearray()
    for piece in _written(template.body, values, b""):
        output += piece
        if len(output) > limits.TEMPLATE_OUTPUT_BYTES:
            raise TemplateError(f"writes more than {limits.TEMPLATE_OUTPUT_BYTES // limits.KIB} KiB. Shorten it.")
    return output.decode(errors="replace")


def _written(body: Body, values: Mapping[str, bytes], dot: Value) -> Iterator[bytes]:
    for node in body:
        if not isinstance(node, Choice):
            yield _text(_value(node, values, dot))
            continue
        for condition, branch in node.branches:
            if chosen := _value(condition, values, dot):
                yield from _written(branch, values, chosen if node.moves_dot else dot)
                break
        else:
            yield from _written(node.otherwise, values, dot)


def _text(value: Value) -> bytes:
    if isinstance(value, Withheld):
        return value.stand_in
    return value if isinstance(value, bytes) else str(value).lower().encode()


def _value(node: Expression, values: Mapping[str, bytes], dot: Value) -> Value:
    if isinstance(node, Constant):
        return node.value
    if isinstance(node, Read):
        return values[node.name] if node.name else dot
    # `and` and `or` stop at the value that decides, but what is piped to them has been worked out before.
    piped = [_value(node.arguments[-1], values, dot)] if node.is_piped else []
    written = node.arguments[: len(node.arguments) - len(piped)]
    arguments = chain((_value(argument, values, dot) for argument in written), piped)
    if node.function not in ("and", "or"):
        return _FUNCTIONS[node.function](*arguments)
    for value in arguments:
        if bool(value) == (node.function == "or"):
            break
    return value


def _slice(text: bytes, start: int = 0, end: int | None = None) -> bytes:
    end = len(text) if end is None else end
    if not 0 <= start <= end <= len(text):
        raise TemplateError(f"slices {start} to {end} of a text of {len(text)} bytes. Test its len first.")
    return Withheld(text[start:end], text.stand_in) if isinstance(text, Withheld) else text[start:end]


def _index(text: bytes, position: int) -> int:
    if not 0 <= position < len(text):
        raise TemplateError(f"reads position {position} of a text of {len(text)} bytes. Test its len first.")
    return text[position]


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "eq": lambda first, *others: first in others,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
    "not": operator.not_,
    "len": len,
    "index": _index,
    "slice": _slice,
}

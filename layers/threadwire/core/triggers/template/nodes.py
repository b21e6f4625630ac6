"""A parsed template. Text is bytes, because Go measures, slices and orders it so."""

from dataclasses import dataclass
from typing import Literal

Value = bytes | int | bool
Kind = Literal["text", "a number", "true or false", "of mixed kinds"]


class TemplateError(ValueError):
    """What is wrong, and the fix."""


@dataclass(frozen=True, slots=True)
class Constant:
    value: Value
    kind: Kind


@dataclass(frozen=True, slots=True)
class Read:
    name: str  # `State` or `Fields.alertname`; empty for the dot inside a `with`
    kind: Kind = "text"


@dataclass(frozen=True, slots=True)
class Call:
    function: str
    arguments: tuple[Expression, ...]
    kind: Kind
    depth: int
    is_piped: bool  # its last argument came through a |


Expression = Constant | Read | Call


@dataclass(frozen=True, slots=True)
class Choice:
    """An `if` or a `with`. The first branch whose condition holds is written."""

    moves_dot: bool
    branches: tuple[tuple[Expression, Body], ...]
    otherwise: Body


Body = tuple[Expression | Choice, ...]


@dataclass(frozen=True, slots=True)
class Template:
    body: Body
    reads: frozenset[str]

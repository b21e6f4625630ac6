"""Values that come from an option or, on a terminal, from a question."""

import sys
from typing import Any

from pydantic import TypeAdapter, ValidationError

from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import ask


def given(option: str, value: str | None, kind: Any, question: str) -> str | None:
    """None if it was neither passed nor typed. A typed value is asked for again until it fits."""
    if value is not None:
        return checked(option, value, kind)
    while sys.stdin.isatty() and (typed := ask(question)):
        try:
            return checked("It", typed, kind)
        except CommandError as error:
            print(error, file=sys.stderr)
    return None


def checked(subject: str, value: str, kind: Any) -> str:
    try:
        return str(TypeAdapter(kind).validate_python(value))
    except ValidationError as error:
        raise CommandError(f"{subject} {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None


def agrees(question: str) -> bool:
    return sys.stdin.isatty() and ask(f"{question} [y/N]").lower() in ("y", "yes")


def confirm(warning: str, *, otherwise: str) -> None:
    """For a command that has --yes."""
    if not sys.stdin.isatty():
        raise CommandError(f"{warning} Add --yes to go ahead.")
    if not agrees(f"{warning} Go ahead?"):
        raise CommandError(otherwise)

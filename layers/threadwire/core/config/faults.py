"""What is wrong with a config, and where."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
lazy from difflib import get_close_matches
lazy from unicodedata import normalize

from threadwire.core.base.text import printable

FieldPath = tuple[str | int, ...]

# A field, written as in `spec.headers.0.name` or as a path, and what is wrong with it, fix included.
Problem = tuple[str | FieldPath, str]


class Fault(NamedTuple):
    file: str
    line: int  # 0 when the fault is not on one line
    field: str
    message: str

    def __str__(self) -> str:
        location = f"{self.file}:{self.line}" if self.line else self.file
        return printable(": ".join(part for part in (location, self.field, self.message) if part))


class ConfigError(Exception):
    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults)
        self.faults = sorted(faults, key=lambda fault: (fault.file, fault.line))

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


class Document(NamedTuple):
    """One resource as it was written: JSON values, and the line of each."""

    data: Any
    file: str = "config"
    lines: Mapping[FieldPath, int] = {}

    @property
    def location(self) -> str:
        """The file and line where it starts."""
        return str(self.fault((), ""))

    def fault(self, field: str | FieldPath, message: str) -> Fault:
        if isinstance(field, str):
            field = tuple(int(part) if part.isdecimal() else part for part in field.split("."))
        # A field that is missing has no line, so the fault goes to the nearest field around it.
        around = (field[:length] for length in range(len(field), -1, -1))
        line = next((self.lines[path] for path in around if path in self.lines), 0)
        return Fault(self.file, line, field_name(field), message)


def field_name(path: FieldPath) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:64]}" for part in path).removeprefix(".")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A question that offers the choice nearest to `word`, or nothing if none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    near = get_close_matches(normalize("NFKC", word[:320]).lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[near[0]]}?" if near else ""

"""A Web API call's arguments, which arrive as native values in a JSON body and as strings in a form."""

import json
import re
from collections.abc import Sequence
from typing import Any

Json = dict[str, Any]


class Refusal(Exception):
    """Becomes `{"ok": false, "error": code, **details}`."""

    def __init__(self, code: str, why: str = "", **details: Any) -> None:
        super().__init__(code)
        self.answer = {"ok": False, "error": code, **details}
        if why:
            self.answer["response_metadata"] = {"messages": [f"[ERROR] {why}"]}


class Arguments:
    def __init__(self, given: Json) -> None:
        self._given = {name: value for name, value in given.items() if value is not None}

    def __contains__(self, name: str) -> bool:
        return name in self._given

    def text(self, name: str) -> str:
        return str(self._given.get(name, ""))

    def required(self, name: str) -> str:
        if not self.text(name):
            raise Refusal("invalid_arguments", f"missing required field: {name}")
        return self.text(name)

    def flag(self, name: str, default: bool = False) -> bool:
        return self.text(name).lower() in ("1", "true") if name in self else default

    def number(self, name: str, default: float) -> float:
        if self.text(name) and not re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]{1,18})?", self.text(name)):
            raise Refusal("invalid_arguments", f"{name} must be a number")
        return float(self.text(name) or 0) or default

    def structure[T](self, name: str, kind: type[T], error: str) -> T:
        """A private copy of a list or an object, empty if it was not given."""
        given = self._given.get(name, kind())
        try:
            value = json.loads(given if isinstance(given, str) else json.dumps(given))
        except ValueError:
            raise Refusal(error) from None
        if not isinstance(value, kind):
            raise Refusal(error)
        return value

    def objects(self, name: str, error: str) -> list[Json]:
        items = self.structure(name, list, error)
        if not all(isinstance(item, dict) for item in items):
            raise Refusal(error)
        return items

    def page[T](self, items: Sequence[T], default: int, most: int) -> tuple[Sequence[T], Json]:
        """The slice that `cursor` and `limit` ask for, and the fields that lead to the next."""
        offset = (self.text("cursor") or "next:0").removeprefix("next:")
        if not offset.isdecimal():
            raise Refusal("invalid_cursor")
        end = int(offset) + max(1, min(int(self.number("limit", default)), most))
        more = end < len(items)
        return items[int(offset) : end], {
            "has_more": more,
            "response_metadata": {"next_cursor": f"next:{end}" if more else ""},
        }

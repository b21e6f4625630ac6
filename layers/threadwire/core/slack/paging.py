"""Slack's cursors."""

from collections.abc import Callable, Iterator
from typing import Any

from threadwire.core.base.ports import Json

PAGE = 999  # the most that every paged method allows


def paged(call: Callable[..., Json], method: str, items: str, **arguments: Any) -> Iterator[Any]:
    cursor = None
    while True:
        page = call(method, limit=PAGE, cursor=cursor, **arguments)
        yield from page[items]
        if not (cursor := next_cursor(page)):
            return


def next_cursor(page: Json) -> str:
    return str((page.get("response_metadata") or {}).get("next_cursor") or "")

"""What commands print. Results go to standard output, and progress and questions to standard error."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from threadwire.core.base.text import printable
from threadwire_cli.base.errors import CommandError

_TICK_ON_A_TERMINAL = 0.5
_TICK_IN_A_LOG = 5


def timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def print_table(rows: Iterable[Sequence[str]]) -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def ask(question: str) -> str:
    print(question, end=" ", file=sys.stderr, flush=True)
    if answer := sys.stdin.readline():
        return answer.strip()
    raise CommandError("No answer was given, so nothing was changed.")


@dataclass
class Progress:
    done: int = 0


@contextmanager
def progress(doing: str, *, redraw: bool = True) -> Iterator[Progress]:
    """Says what is going on, and how far it is, for as long as the block runs. Quick work shows nothing."""
    state, ended, began = Progress(), threading.Event(), time.monotonic()
    in_place = redraw and sys.stderr.isatty()

    def show() -> None:
        while not ended.wait(_TICK_ON_A_TERMINAL if in_place else _TICK_IN_A_LOG):
            line = f"{doing}… {f'{state.done} so far, ' if state.done else ''}{time.monotonic() - began:.0f} s"
            print(f"\r{line}\x1b[K" if in_place else f"{line}\n", end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=show, daemon=True)
    ticker.start()
    try:
        yield state
    finally:
        ended.set()
        ticker.join()
        if in_place:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

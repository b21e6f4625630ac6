"""What a person must see whole before they decide: a tool's arguments, or the data that came with a question."""

import re
import unicodedata
from functools import cached_property
from typing import NamedTuple

from threadwire.core.agents.messages import Pause
from threadwire.core.base import limits
from threadwire.core.base.text import cut, units
from threadwire.core.slack.render.blocks import (
    Block,
    Message,
    context,
    pieces_of,
    plain_text,
    preformatted,
    rich_text,
    run,
)
from threadwire.core.slack.render.pages import page_bytes
from threadwire.core.thread.posts import Reduction

_EXCERPT_UNITS = 1000  # of all exhibits together
_MAY_HIDE = re.compile(r"[^ -~\n]")
# Letters, marks and symbols that draw nothing. Other invisible characters are known by their category.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


class _Exhibit(NamedTuple):
    name: str
    text: str


class Exhibits:
    """They show in the prompt if they fit. If not, the prompt has their start, and a file or messages have them all."""

    def __init__(
        self, pause: Pause, may_attach: bool = True, reduction: Reduction = Reduction.NONE, *, is_closed: bool = False
    ) -> None:
        given = [_Exhibit(tool.name, tool.arguments) for tool in pause.tools]
        given += [_Exhibit("Sent with the question", pause.data)] if pause.data else []
        self._shown = [_Exhibit(visible(name).replace("\n", r"\u000a"), visible(text)) for name, text in given]
        self._has_escapes = self._shown != given
        self._beside = 0 if pause.tools else min(units(pause.text), limits.QUESTION_UNITS)
        self._may_attach = may_attach
        self._reduction = reduction
        self._is_closed = is_closed  # so all of them was posted when the prompt was open

    @cached_property
    def _fit(self) -> bool:
        total = self._beside + sum(units(name) + units(text) for name, text in self._shown)
        has_text = any(text for _, text in self._shown)
        return not has_text or (self._reduction is Reduction.NONE and total <= limits.APPROVAL_INLINE_UNITS)

    def blocks(self) -> list[Block]:
        blocks = []
        for name, text in self._shown:
            start = text if self._fit else cut(text, _EXCERPT_UNITS // len(self._shown), "…")
            blocks.append(rich_text(run(name, style="code"), preformatted(start) if text else run("No arguments.")))
        if not self._fit:
            where = (
                "" if self._is_closed else f" Read all of it in the {'file' if self._may_attach else 'messages'} above."
            )
            blocks.append(context(plain_text(f"This is only the start.{where}")))
        if self._has_escapes:
            blocks.append(context(plain_text(r"Invisible characters are shown as \u escapes.")))
        return blocks

    def file(self) -> str | None:
        if self._fit or self._is_closed or not self._may_attach:
            return None
        return "\n".join(f"{name}\n{text}\n" for name, text in self._shown)

    def preface(self) -> tuple[Message, ...]:
        if self._fit or self._is_closed or self._may_attach:
            return ()
        # The size never changes, since what is posted of them is counted in messages.
        room = page_bytes(Reduction.SMALL_PAGES)
        messages = []
        for name, text in self._shown:
            pieces = list(pieces_of(text, room))
            for number, piece in enumerate(pieces, 1):
                part = f"Part {number} of {len(pieces)}"
                messages.append(
                    Message(text=part, blocks=[rich_text(run(name, style="code"), run(part), preformatted(piece))])
                )
        return tuple(messages)


def visible(text: str) -> str:
    """`text` with whatever hides or reorders it written as JSON escapes, which in JSON mean the same."""
    return _MAY_HIDE.sub(lambda found: _spelled_out(found[0]), text)


def _spelled_out(character: str) -> str:
    if unicodedata.category(character)[0] not in "CZ" and not _BLANK.match(character):
        return character
    return "\\u" + character.encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", "\\u")

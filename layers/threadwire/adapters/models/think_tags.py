"""Hides reasoning that a model writes into its answer, between `<think>` or `<thinking>` tags."""

import re

_OPENING = ("<think>", "<thinking>")
_LONE_CLOSING = "</think>"  # some chat templates write the opening tag for the model, so only this one is streamed
_TAGS = (*_OPENING, _LONE_CLOSING)
_TAG = re.compile("|".join(_TAGS))
_LONGEST = len("</thinking>")


class ThinkTags:
    """A tag counts only outside code, and an opening one only at the start of a line: an answer may be about them."""

    def __init__(self) -> None:
        self.retracts = False  # whether the last piece showed that all the text before it was reasoning
        self._held = ""  # it may be the start of a tag
        self._closing = ""  # the tag that ends the block which is open
        self._hidden: list[str] = []  # that block
        self._has_shown = self._has_seen_tag = self._in_code = self._skips_space = False
        self._at_line_start = True
        self._last = ""

    def feed(self, piece: str) -> str:
        """The text to show for this piece."""
        text, shown = self._held + piece, ""
        self._held, self.retracts = "", False
        while text:
            if self._closing:
                text = self._hide(text)
            elif tag := _TAG.search(text):
                shown += self._show(text[: tag.start()])
                shown = self._meet(tag[0], shown)
                text = text[tag.end() :]
            else:
                start = text.rfind("<", -_LONGEST)
                if start >= 0 and any(each.startswith(text[start:]) for each in _TAGS):
                    text, self._held = text[:start], text[start:]
                return shown + self._show(text)
        return shown

    def finish(self) -> str:
        """What was held back. A block that opens in mid-answer and never closes was part of the answer."""
        if not self._closing:
            return self._show(self._held)
        return "".join(self._hidden) + self._held if self._has_shown else ""

    def _meet(self, tag: str, shown: str) -> str:
        was_seen, self._has_seen_tag = self._has_seen_tag, True
        if not self._in_code and tag in _OPENING and self._at_line_start:
            self._closing, self._hidden = f"</{tag[1:]}", [tag]
            return shown
        if not self._in_code and tag == _LONE_CLOSING and not was_seen and self._last not in (" ", '"', "'", "("):
            self.retracts, self._has_shown, self._skips_space, self._at_line_start = True, False, True, True
            return ""
        return shown + self._show(tag)

    def _hide(self, text: str) -> str:
        """Returns what follows the block."""
        _, found, rest = text.partition(self._closing)
        if found:
            self._closing, self._skips_space = "", True
        else:
            self._hidden.append(text[:-_LONGEST])
            self._held = text[-_LONGEST:]
        return rest

    def _show(self, text: str) -> str:
        if self._skips_space:
            text = text.lstrip()
        if text:
            self._skips_space, self._last = False, text[-1]
            self._has_shown = self._has_shown or not text.isspace()
            self._in_code ^= text.count("`") % 2 == 1
            _, newline, line = text.rpartition("\n")
            self._at_line_start = not line.strip() and (bool(newline) or self._at_line_start)
        return text

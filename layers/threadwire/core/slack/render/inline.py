"""One line of an agent's prose, escaped so that it reads as written, and neither pings nor hides a link.

Two things are left raw. One is a code span that was written here: whole, on one line, and touching no other backtick,
so that Slack cannot pair the backticks in another way. The other is a URL, which Slack takes as it stands up to the
next space, backslashes included. Its square brackets stay, which is safe because a link needs `](`.
"""

import re
from bisect import bisect_right
from collections import defaultdict

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "[": r"\[", "]": r"\]", "`": r"\`", "~": r"\~", "\\": r"\\"}
_TOKEN = re.compile(
    r"(?P<word>[^\W_](?:[\w.:/@+%-]|\\[./:_-])*+)|(?P<ticks>`++)|(?P<tildes>~++)"
    r"|(?P<escaped>\\[!-/:-@\[-`{-~])|(?P<space>\s++)|(?s:.)"
)
_URL_LIKE = re.compile(r"://|(?i:www)\.[^\W_]|[\w-]\.[^\W\d_]{2,}+/")
_URL_TAIL = re.compile(r'(?:[^\s<>`\]|"*\\\u3000-\u303f\uff00-\uff20]|\](?!\())*+')
_TO_NEXT_SPACE = re.compile(r"\S*+")
_URL_STARTS = ("https://", "http://", "www.")
_ENTITY_START = re.compile(r"&(?=#?\w{1,32};)")
_LINK = re.compile(
    r"``.+?``|`[^`]*+`"
    r"|!?\[(?P<label>[^\[\]]*+)\]\(<?(?P<url>(?:https?://|mailto:)(?:[^\s()<>]|\([^\s()]*+\)){1,2048}+)>?"
    r'(?: "[^"]{0,200}+")?\)'
    r"|<(?P<target>(?:https?://|mailto:)[^\s<>|]++)(?:\|(?P<caption>[^<>]*+))?>"
)


def unmasked(line: str) -> str:
    """`line` with each link as `label (url)`. This is for the reader: `Inline` disarms whatever it misses."""
    return _LINK.sub(_unmask, line)


def _unmask(link: re.Match[str]) -> str:
    url, label = link["url"] or link["target"], (link["label"] or link["caption"] or "").strip()
    if not url:
        return link[0]
    return f"{label} ({url})" if label and label != url else url


class Inline:
    """The inert form of `line`, as `text`.

    Of a `partial` line, only what the rest cannot change is written. In a table `row` a pipe ends a cell even inside
    a span, so spans are split around pipes; elsewhere `piped` says that one has a pipe.
    """

    def __init__(self, line: str, *, partial: bool = False, row: bool = False) -> None:
        self.piped = False
        self._line = line.removesuffix("\\") if partial and _ends_in_escape(line) else line
        self._partial, self._row = partial, row
        self._parts: list[str] = []
        self._after_url = False
        # Of the text from the first URL of the current word to the next space, which may hold many more URLs.
        self._touching_end, self._touches_tick, self._touches_link = 0, False, False
        self._last_span = ""  # the code of the last part, if that is a span
        self._runs: dict[int, list[int]] = defaultdict(list)
        for run in re.finditer("`+", self._line):
            self._runs[len(run[0])].append(run.start())
        position: int | None = 0
        while position is not None and (token := _TOKEN.match(self._line, position)):
            position = self._take(token)
        self.text = "".join(self._parts)

    def _take(self, token: re.Match[str]) -> int | None:
        """Write a token, and return where the next one starts, or None to hold back the rest."""
        found = token[0]
        match token.lastgroup:
            case "word":
                return self._word(token)
            case "ticks":
                return self._ticks(token)
            case "tildes":
                if self._may_grow(token.end()):
                    return None
                self._write(found if len(found) < 3 else r"\~" * len(found))
            case "escaped":
                self._write(self._escaped(found[1], found))
            case "space":
                self._after_url = False
                self._write(found)
            case _:
                self._write(self._escaped(found, found))
        return token.end()

    def _escaped(self, character: str, otherwise: str) -> str:
        return character if self._after_url and character in "[]" else _ESCAPES.get(character, otherwise)

    def _may_grow(self, end: int) -> bool:
        return self._partial and end == len(self._line)

    def _word(self, token: re.Match[str]) -> int | None:
        word = token[0]
        if not _URL_LIKE.search(word.replace("\\", "")):
            if self._may_grow(token.end()) and any(start.startswith(word) for start in _URL_STARTS):
                return None
            self._write(word)
            return token.end()
        if token.start() >= self._touching_end:
            touching = _match(_TO_NEXT_SPACE, self._line, token.start())
            self._touching_end = token.start() + len(touching)
            self._touches_tick, self._touches_link = "`" in touching, "](" in touching
        if self._may_grow(self._touching_end) or (self._partial and self._touches_tick):
            return None
        url = _without_closing_punctuation(word + _match(_URL_TAIL, self._line, token.end()))
        if self._touches_tick or self._touches_link:
            self._span(url.replace("\\", ""))  # as a link, it would swallow the backslash that disarms those
        else:
            # The `&` of a query stays, unless it would be read as an entity.
            self._write(_ENTITY_START.sub("&amp;", url).replace("~~~", r"\~\~\~"))
            self._after_url = True
        return token.start() + len(url)

    def _ticks(self, token: re.Match[str]) -> int | None:
        width = len(token[0])
        runs = self._runs[width]
        following = bisect_right(runs, token.start())
        if following == len(runs):
            if self._partial:
                return None
            self._write(r"\`" * width)
            return token.end()
        end = runs[following] + width
        if self._may_grow(end):
            return None
        code = self._line[token.end() : runs[following]]
        if code[0] == code[-1] == " " and code.strip():
            code = code[1:-1]
        for index, piece in enumerate(re.split(r"\\?\|", code) if self._row else [code]):
            if index:
                self._write(r"\|")
            self._span(piece)
        return end

    def _span(self, code: str) -> None:
        if self._last_span:  # two spans must not touch, so they become one
            self._parts.pop()
            code = self._last_span + code
        if "``" in code:  # its delimiter would be as long as a fence
            code = re.sub("`(?=`)", "`\u200b", code)
        if not code:
            return
        self.piped |= "|" in code
        pad = " " if "`" in code or (code[0] == code[-1] == " " and code.strip()) else ""
        ticks = "``" if "`" in code else "`"
        self._write(f"{ticks}{pad}{code}{pad}{ticks}")
        self._last_span = code

    def _write(self, text: str) -> None:
        self._parts.append(text)
        self._last_span = ""


def _match(pattern: re.Pattern[str], line: str, position: int) -> str:
    found = pattern.match(line, position)
    return found[0] if found else ""


def _ends_in_escape(line: str) -> bool:
    return (len(line) - len(line.rstrip("\\"))) % 2 == 1


def _without_closing_punctuation(url: str) -> str:
    end, unopened = len(url), url.count(")") - url.count("(")
    while url[end - 1] in ".,;:!?_~'\\" or (url[end - 1] == ")" and unopened > 0):
        unopened -= url[end - 1] == ")"
        end -= 1
    return url[:end]

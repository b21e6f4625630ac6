"""One line of an agent's prose, made inert.

The only raw text that leaves here is inside a code span that was written here: whole, on one line, and touching no
other backtick or URL. So Slack cannot pair the backticks in another way.
"""

import re
from bisect import bisect_right
from collections import defaultdict

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "[": r"\[", "]": r"\]", "`": r"\`", "~": r"\~", "\\": r"\\"}
_TOKEN = re.compile(
    r"(?P<word>[^\W_](?:[\w.:/@+%-]|\\[./:_-])*+)|(?P<ticks>`++)|(?P<tildes>~++)"
    r"|(?P<escaped>\\[!-/:-@\[-`{-~])|(?P<space>\s++)|(?s:.)"
)
_LINKABLE = re.compile(r"://|(?i:www)\.[^\W_]|[\w-]\.[^\W\d_]{2}|\d\.\d{1,3}\.\d{1,3}\.\d")
_URL_TAIL = re.compile(r'[^\s<>`\[\]|"*\\\u3000-\u303f\uff00-\uff20]*+')
_URL_STARTS = ("https://", "http://", "www.")
_ENTITY_START = re.compile(r"&(?=#?\w{1,32};)")
_LINK = re.compile(
    r"`[^`]*+`"
    r"|!?\[(?P<label>[^\[\]]*+)\]\(<?(?P<url>(?:https?://|mailto:)(?:[^\s()<>\[\]]|\([^\s()\[\]]*+\))++)>?"
    r'(?: "[^"]{0,200}+")?\)'
    r"|<(?P<target>(?:https?://|mailto:)[^\s<>|]++)(?:\|(?P<caption>[^<>]*+))?>"
)


def linkable(text: str) -> bool:
    """Whether Slack might find a link in `text`."""
    return _LINKABLE.search(text.replace("\\", "")) is not None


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

    In a `stream` URLs are code. Of a `partial` line, only what the rest cannot change is written. In a table `row`
    a pipe ends a cell even inside a span, so spans are split around pipes; elsewhere `piped` says that one has a pipe.
    """

    def __init__(self, line: str, *, stream: bool = False, partial: bool = False, row: bool = False) -> None:
        self.piped = False
        self._line = line.removesuffix("\\") if partial and _ends_in_escape(line) else line
        self._stream, self._partial, self._row = stream, partial, row
        self._parts: list[str] = []
        self._after_span = self._after_url = False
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
                self._write(_ESCAPES.get(found[1], found))
            case "space":
                self._after_url = False
                self._write(found)
            case _:
                self._write(_ESCAPES.get(found, found))
        return token.end()

    def _may_grow(self, end: int) -> bool:
        return self._partial and end == len(self._line)

    def _word(self, token: re.Match[str]) -> int | None:
        word = token[0]
        if not linkable(word):
            if self._may_grow(token.end()) and any(start.startswith(word) for start in _URL_STARTS):
                return None
            self._write(word)
            return token.end()
        tail = _URL_TAIL.match(self._line, token.end())
        whole = word + (tail[0] if tail else "")
        if self._may_grow(token.start() + len(whole)):
            return None
        url = _without_closing_punctuation(whole)
        if self._stream:
            self._span(url.replace("\\", ""))
        else:
            # Slack takes a bare URL as it stands, so the `&` of a query stays.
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
        if "``" in code:  # its delimiter would be as long as a fence
            code = re.sub("`(?=`)", "`\u200b", code)
        if not code:
            return
        self.piped |= "|" in code
        pad = " " if "`" in code or (code[0] == code[-1] == " " and code.strip()) else ""
        ticks = "``" if "`" in code else "`"
        self._write(f"{' ' if self._after_span else ''}{ticks}{pad}{code}{pad}{ticks}")
        self._after_span = True

    def _write(self, text: str) -> None:
        if self._after_url and text.startswith(("`", r"\`", r"\[", r"\]")):
            # A bare URL runs to the next space, and would swallow the backtick or the backslash.
            self._parts.append(" ")
            self._after_url = False
        self._parts.append(text)
        self._after_span = False


def _ends_in_escape(line: str) -> bool:
    return (len(line) - len(line.rstrip("\\"))) % 2 == 1


def _without_closing_punctuation(url: str) -> str:
    end, unopened = len(url), url.count(")") - url.count("(")
    while url[end - 1] in ".,;:!?_~'\\" or (url[end - 1] == ")" and unopened > 0):
        unopened -= url[end - 1] == ")"
        end -= 1
    return url[:end]

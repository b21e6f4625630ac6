"""Markdown runbooks, cut into passages and ranked by BM25. The index is built once, with the config."""

import heapq
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from threadwire.core.base import limits

_HEADING = re.compile(r"(#{1,6})[ \t]+(.*)")
_FENCE = re.compile(r" {0,3}(```|~~~)")
# Alarm names come as HighErrorRate and as high_error_rate. Scripts without spaces are indexed by character.
_TERM = re.compile(r"[A-Z]+(?![a-z])|[\u3040-\u30ff\u4e00-\u9fff]|[^\W_][^\W_A-Z\u3040-\u30ff\u4e00-\u9fff]*")
_STOP_WORDS = (
    "a an and are as at be by can do for from how i if in is it me my of on or that the this to we what why you"
)
_STOP = frozenset(_STOP_WORDS.split())
_QUERY_CHARS = 8000
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # BM25's usual k1 and b


def build_index(files: Mapping[str, str]) -> str:
    """The index, as JSON, of texts by file name."""
    passages = [passage for name in sorted(files) for passage in _passages(name, files[name])]
    postings: dict[str, list[int]] = {}
    lengths = []
    for number, (title, text) in enumerate(passages):
        terms = _terms(f"{title} {title} {text}")
        lengths.append(len(terms))
        for term, count in Counter(terms).items():
            postings.setdefault(term, []).extend((number, count))
    return json.dumps([passages, lengths, postings], ensure_ascii=False, separators=(",", ":"))


class Runbooks:
    def __init__(self, index: str) -> None:
        self._passages, self._lengths, self._postings = json.loads(index)
        self._usual_length = sum(self._lengths) / max(len(self._lengths), 1)

    def __len__(self) -> int:
        return len(self._passages)

    def search(self, query: str, count: int) -> list[tuple[str, str]]:
        """The title and text of the best matches. A passage that shares no word with the query is not one."""
        scores: dict[int, float] = {}
        for term in dict.fromkeys(_terms(query[:_QUERY_CHARS])):
            posting = self._postings.get(term, ())
            holders = len(posting) // 2
            rarity = math.log(1 + (len(self) - holders + 0.5) / (holders + 0.5))
            for number, times in zip(posting[::2], posting[1::2], strict=True):
                length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * self._lengths[number] / self._usual_length
                scores[number] = scores.get(number, 0) + rarity * times / (times + _SATURATION * length)
        best = heapq.nlargest(count, scores, key=lambda number: (scores[number], -number))
        return [(self._passages[number][0], self._passages[number][1]) for number in best]


def _terms(text: str) -> list[str]:
    words = (word.lower() for word in _TERM.findall(text))
    return [word.removesuffix("s") if len(word) > 3 else word for word in words if word not in _STOP]


def _passages(name: str, markdown: str) -> Iterator[tuple[str, str]]:
    headings: dict[int, str] = {}
    lines: list[str] = []
    fence = ""
    for line in markdown.splitlines():
        if mark := _FENCE.match(line):
            fence = "" if fence == mark[1] else fence or mark[1]
        if not fence and (heading := _HEADING.match(line)):
            yield from _pieces(" > ".join([name, *headings.values()]), lines)
            level, lines = len(heading[1]), []
            headings = {above: text for above, text in headings.items() if above < level}
            headings[level] = heading[2].strip("# ")[: limits.HEADING_UNITS]
        else:
            lines.append(line)
    yield from _pieces(" > ".join([name, *headings.values()]), lines)


def _pieces(title: str, lines: list[str]) -> Iterator[tuple[str, str]]:
    """One section, cut where it must be between paragraphs, or else lines, or else words."""
    text, start = "\n".join(lines).strip(), 0
    while start < len(text):
        end = start + limits.PASSAGE_UNITS
        if end < len(text):
            gaps = (text.rfind(gap, start + limits.PASSAGE_UNITS // 2, end) for gap in ("\n\n", "\n", " "))
            end = next((gap for gap in gaps if gap > 0), end)
        if piece := text[start:end].strip():
            yield title, piece
        start = end

"""Bounding an agent's JSON as it arrives.

Servers echo an upload in their first event, and in each stored task. So the base64 of files has a bound of its own,
which costs only its length to parse, and all the rest keeps the tighter one.
"""

import re

from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits

# Inside a JSON string these quotes would be escaped, so only a real member matches.
_OPENING = re.compile(rb'"(?:raw|bytes)" ?: ?"')
_OPENING_BYTES = len(b'"bytes" : "')
_BASE64 = re.compile(rb"[A-Za-z0-9+/=_\\-]*+")  # some writers escape a slash
_SHORTEST_FILE = 256  # anything shorter is counted as JSON, so that a flood of tiny members gains nothing


class JsonSize:
    """The size of one event or response so far."""

    def __init__(self, limit: int, what: str) -> None:
        self._limit, self._what = limit, what
        self._total = self._in_files = 0
        self._tail = b""  # an opening can be split between two chunks
        self._in_open_file: int | None = None

    def add(self, chunk: bytes) -> None:
        """Raises `AgentError` once either bound is passed."""
        self._total += len(chunk)
        data, position = self._tail + chunk, len(self._tail) if self._in_open_file is not None else 0
        while position < len(data):
            if self._in_open_file is None:
                if not (opening := _OPENING.search(data, position)):
                    break
                self._in_open_file, position = 0, opening.end()
            run = _BASE64.match(data, position)
            assert run
            self._in_open_file += run.end() - position
            position = run.end()
            if position < len(data):
                self._in_files += _if_a_file(self._in_open_file)
                self._in_open_file = None
        self._tail = data[max(position, len(data) - _OPENING_BYTES) :]
        in_files = self._in_files + _if_a_file(self._in_open_file or 0)
        if self._total - in_files > self._limit or in_files > limits.INLINE_FILE_BYTES:
            raise AgentError(Fault.TOO_LARGE, self._what)

    def forget(self, length: int) -> None:
        """These bytes were not kept."""
        self._total -= length


def _if_a_file(length: int) -> int:
    return length if length >= _SHORTEST_FILE else 0

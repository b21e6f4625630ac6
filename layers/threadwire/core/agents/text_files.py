"""A text file of any size and encoding, read once as it streams by."""

import codecs
import io
from collections.abc import Iterable, Iterator

from threadwire.core.agents.files import File
from threadwire.core.base import limits
from threadwire.core.base.redact import redact
from threadwire.core.base.text import counted
from threadwire.core.base.untrusted import untrusted_block

# Each end is redacted with this much beyond it, so that a secret which the cut runs through is still recognised.
_MARGIN_BYTES = 16 * limits.KIB
_KEPT_BYTES = limits.TEXT_EXCERPT_BYTES + _MARGIN_BYTES
_UNBOUNDED = 10 * _KEPT_BYTES  # for the block, since its entries are cut before they are indented


class TextScan:
    """It keeps only the two ends of the text."""

    def __init__(self) -> None:
        self.size = 0
        self._line_ends = 0
        self._head = self._tail = b""

    @property
    def lines(self) -> int:
        return self._line_ends + (self._tail[-1:] not in (b"", b"\n"))

    def cleaned(self, chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
        """The text as UTF-8, with no byte order mark or NUL, and with a line feed for each kind of line end."""
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)
        for chunk in chunks:
            yield self._note(decoder.decode(chunk))
        yield self._note(decoder.decode(b"", final=True))

    def excerpt(self, file: File, most_bytes: int) -> str:
        """An untrusted block with the file's size, and its whole text or else as much of each end as fits."""
        entries = [("file", f"{file.label}, {self.size:,} bytes, {counted(self.lines, 'line')}")]
        if self.size <= most_bytes:
            entries.append(("whole text", self._head.decode()))
        else:
            half = most_bytes // 2
            head = _redacted(self._head[: half + _MARGIN_BYTES])[:half]
            tail = _redacted(self._tail[-half - _MARGIN_BYTES :])[-half:]
            entries += [
                ("first lines", (head.rpartition(b"\n")[0] or head).decode(errors="ignore")),
                ("middle", "left out for length"),
                ("last lines", (tail.partition(b"\n")[2] or tail).decode(errors="ignore")),
            ]
        label = "a text file shared in Slack"
        return untrusted_block(label, entries, entry_units=_UNBOUNDED, block_units=2 * _UNBOUNDED, keep="first")

    def _note(self, text: str) -> bytes:
        data = text.replace("\0", "").encode()
        self.size += len(data)
        self._line_ends += data.count(b"\n")
        self._head += data[: _KEPT_BYTES - len(self._head)]
        self._tail = (self._tail + data)[-_KEPT_BYTES:]
        return data


def _redacted(data: bytes) -> bytes:
    return redact(data.decode(errors="ignore")).encode()

"""What a file is, by its first bytes. Its name and its claimed type are only the uploader's word."""

import codecs
import re
from typing import NamedTuple

from threadwire.core.agents.files import FileKind

HEAD_BYTES = 8192

_SIGNATURES = {
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF....WEBP": "image/webp",
    rb"BM....\0\0\0\0": "image/bmp",
    rb"%PDF-": "application/pdf",
}
_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Other formats use these containers too, so here the claim decides.
_OFFICE = {
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": _ZIP,
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": _ZIP,
    "application/msword": _OLE,
    "application/vnd.ms-excel": _OLE,
}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, which is its first half
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# A log may hold colours, bells and backspaces, and NULs where it was truncated while open.
_CONTROLS = re.compile("[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_CONTROLS_IN_TEXT = 0.02  # compressed data has four times this share


class Sniffed(NamedTuple):
    kind: FileKind
    media_type: str
    encoding: str = ""  # of a text


def sniff(head: bytes, claimed: str) -> Sniffed | None:
    """From a file's first `HEAD_BYTES`. None if they belie the claimed type; one image format for another does not."""
    claimed = claimed.partition(";")[0].strip().lower()
    found = _by_content(head, claimed)
    if claimed in _SIGNATURES.values():
        promised = _kind_of(claimed)
    else:
        promised = FileKind.TEXT if claimed.startswith("text/") else found.kind
    return found if found.kind is promised else None


def signed_type(head: bytes) -> str:
    """The type of an image or a PDF; empty for anything else."""
    return next((name for mark, name in _SIGNATURES.items() if re.match(mark, head, re.DOTALL)), "")


def _kind_of(signed: str) -> FileKind:
    return FileKind.IMAGE if signed.startswith("image/") else FileKind.DOCUMENT


def _by_content(head: bytes, claimed: str) -> Sniffed:
    if signed := signed_type(head):
        return Sniffed(_kind_of(signed), signed)
    if head.startswith((_ZIP, _OLE)):
        return Sniffed(FileKind.DOCUMENT if _OFFICE.get(claimed) == head[:4] else FileKind.OTHER, claimed)
    encoding = _encoding(head)
    text = head.decode(encoding, "replace").replace("\0", "")
    says_text = claimed.startswith("text/")
    if len(_CONTROLS.findall(text)) > _CONTROLS_IN_TEXT * len(text) or (_has_nuls(head, encoding) and not says_text):
        return Sniffed(FileKind.OTHER, claimed)
    return Sniffed(FileKind.TEXT, claimed if says_text else "text/plain", encoding)


def _has_nuls(head: bytes, encoding: str) -> bool:
    return "\0" in head.decode(encoding, "replace")


def _encoding(head: bytes) -> str:
    if marked := next((name for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None):
        return marked
    # Without a mark, UTF-16 shows in the NUL beside each space, digit and Latin letter.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 20 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    # Text in an old Windows encoding is hardly ever valid UTF-8, while one bad byte leaves the rest of UTF-8 valid.
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(head)
    return "cp1252" if "\ufffd" in text and text.replace("\ufffd", "").isascii() else "utf-8"

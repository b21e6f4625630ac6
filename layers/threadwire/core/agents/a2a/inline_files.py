"""Files that travel inside A2A's JSON, as base64: those that we send, their echo, and the agent's own."""

import base64
import hashlib
import mimetypes
import re
from collections.abc import Iterator
from typing import NamedTuple

from threadwire.core.agents.a2a.card import Framework
from threadwire.core.agents.a2a.dialects import DIALECTS
from threadwire.core.agents.a2a.dialects.base import parts_of
from threadwire.core.agents.a2a.values import as_object, as_text
from threadwire.core.agents.files import File, FileKind, clean_name
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.agents.sniffing import signed_type
from threadwire.core.base import limits
from threadwire.core.base.ports import Json

_MEDIA_TYPE = re.compile(r"[\w.+-]{1,64}/[\w.+-]{1,128}", re.ASCII)
_PART_BYTES = limits.KIB  # what a part costs beside its content, so that a flood of tiny ones is bounded too


def part_for(file: File, framework: Framework) -> Json:
    """A text goes as text, which every agent takes, and which we can redact and mark as untrusted."""
    if file.kind is FileKind.TEXT:
        return {"text": file.excerpt}
    assert file.content is not None
    name = _for_bedrock(file) if framework == "strands" and file.kind is FileKind.DOCUMENT else file.name
    return {"raw": base64.b64encode(file.content).decode(), "mediaType": file.media_type, "filename": name}


def _for_bedrock(file: File) -> str:
    """Strands passes a document's name to Bedrock, which refuses one that repeats, or has a dot or an underscore."""
    stem, dot, extension = file.name.rpartition(".")
    return " ".join(re.findall(r"[A-Za-z0-9-]+", f"{stem or extension} {file.id}")) + (dot and f".{extension}")


def encoded_content(part: Json) -> str | None:
    """The base64 of a part that holds a file's bytes, in either version of A2A."""
    encoded = part.get("raw", as_object(part.get("file")).get("bytes"))
    return encoded if isinstance(encoded, str) else None


def file_name(part: Json) -> str:
    return clean_name(as_text(part.get("filename") or as_object(part.get("file")).get("name")))


class _Piece(NamedTuple):
    name: str
    media_type: str
    encoded: str


class AgentFiles:
    """The files in a task's artifacts and messages. They are whole only when it stops, since one may come in chunks."""

    def __init__(self) -> None:
        self._pieces: dict[str, list[_Piece]] = {}
        self._bytes = 0

    def take(self, holder: Json, *, append: bool = False) -> None:
        """`holder` is an artifact or a message. It replaces an earlier one with its id, unless it is to `append`."""
        pieces = list(_pieces(holder))
        key = as_text(holder.get("artifactId")) or "message " + as_text(holder.get("messageId"))
        if not append and key in self._pieces and (pieces or "artifactId" in holder):
            self._bytes -= _cost(self._pieces.pop(key))
        if pieces:
            self._pieces.setdefault(key, []).extend(pieces)
            self._bytes += _cost(pieces) + len(key)
        if self._bytes > limits.INLINE_FILE_BYTES:
            raise AgentError(Fault.TOO_LARGE, "the reply's files")

    def whole(self) -> tuple[File, ...]:
        """Each once: frameworks repeat a file in a status, an artifact and the history."""
        files = (file for pieces in self._pieces.values() for file in _joined(pieces))
        return tuple({file.id: file for file in files}.values())


def _pieces(holder: Json) -> Iterator[_Piece]:
    for part in parts_of(holder):
        if (encoded := encoded_content(part)) is not None and not any(each.hides(holder) for each in DIALECTS):
            claimed = as_text(part.get("mediaType") or as_object(part.get("file")).get("mimeType"))
            media_type = _MEDIA_TYPE.match(claimed)
            yield _Piece(file_name(part), media_type[0] if media_type else "application/octet-stream", encoded)


def _cost(pieces: list[_Piece]) -> int:
    return sum(len(piece.encoded) + _PART_BYTES for piece in pieces)


def _joined(pieces: list[_Piece]) -> Iterator[File]:
    """Parts in a row with one name are chunks of one file, unless the later one starts as an image or a PDF does."""
    runs: list[tuple[_Piece, list[bytes]]] = []
    for piece in pieces:
        content = _decoded(piece.encoded)
        if runs and piece.name and piece.name == runs[-1][0].name and not signed_type(content):
            runs[-1][1].append(content)
        else:
            runs.append((piece, [content]))
    for first, chunks in runs:
        yield _file(first, b"".join(chunks))


def _decoded(encoded: str) -> bytes:
    """Protobuf's JSON allows either alphabet, with or without padding. What is not base64 gives an empty file."""
    bare = "".join(encoded.split()).replace("-", "+").replace("_", "/").rstrip("=")
    try:
        return base64.b64decode(bare + "=" * (-len(bare) % 4), validate=True)
    except ValueError:
        return b""


def _file(piece: _Piece, content: bytes) -> File:
    media_type = signed_type(content) or piece.media_type
    name = piece.name or "file" + (mimetypes.guess_extension(media_type) or "")  # Slack previews by the extension
    digest = hashlib.sha256(name.encode() + b"/")
    digest.update(content)
    return File(id=digest.hexdigest()[:32], name=name, media_type=media_type, size=len(content), content=content)

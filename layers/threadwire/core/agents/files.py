"""A file on its way to an agent or from one."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.base.bucket import Bucket, file_key
from threadwire.core.base.model import Model
from threadwire.core.base.redact import mask
from threadwire.core.base.text import cut, one_line
from threadwire.core.base.untrusted import untrusted_block

_EXTENSION_CHARS = 8


class FileKind(StrEnum):
    """What the bytes turned out to be, whatever the name and the type claimed. The values are stored."""

    IMAGE = "image"  # PNG, JPEG, GIF or WebP, within what models take
    DOCUMENT = "document"  # PDF, Word or Excel
    TEXT = "text"  # as UTF-8 with no byte order mark, whatever it was uploaded in
    OTHER = "other"


class File(Model):
    """A reference, which is small enough to store. The bytes are in the bucket, or at hand, or both."""

    id: str  # the same each time that this file is met; the chat's own for an upload
    name: str  # one clean line, but somebody else's words
    media_type: str
    size: int  # in bytes
    kind: FileKind = FileKind.OTHER
    key: str = ""  # in the bucket; empty if it is not kept
    content: bytes | None = Field(default=None, exclude=True, repr=False)  # never stored

    # Of a file that goes to an agent.
    origin: str = ""  # where it was shared, if not on the turn's own messages
    width: int = 0  # of an image, in pixels
    height: int = 0
    lines: int = 0  # of a text
    excerpt: str = Field(default="", exclude=True, repr=False)  # a text as an untrusted block: whole, or its two ends

    @property
    def label(self) -> str:
        return label(self.name, self.id)

    def read(self, bucket: Bucket) -> bytes:
        """Raises `NotInBucket`. A text can be large, so read one in ranges, from the bucket itself."""
        return b"".join(bucket.read(self.key)) if self.content is None else self.content

    def kept(self, bucket: Bucket, thread: str) -> File:
        """The same file once it is in the bucket, without its bytes. Keeping it again changes nothing."""
        if self.key:
            return self.model_copy(update={"content": None})
        assert self.content is not None
        content = self.content if self.kind in (FileKind.IMAGE, FileKind.DOCUMENT) else _masked(self.content)
        key = file_key(thread, hashlib.sha256(content).hexdigest())
        bucket.put(key, [content])
        return self.model_copy(update={"key": key, "content": None, "size": len(content)})


def label(name: str, file_id: str) -> str:
    """How a file is named to an agent. Two pasted screenshots have one name."""
    return f"{name} ({file_id})" if file_id else name


def clean_name(name: str) -> str:
    """One short line with no folder and nothing unseen in it. A cut spares the extension."""
    name = one_line(name[-limits.URL_BYTES :]).replace("\\", "/").rpartition("/")[2]
    stem, dot, extension = "".join(filter(str.isprintable, name)).rpartition(".")
    ending = dot + extension if dot and len(extension) <= _EXTENSION_CHARS else ""
    return cut(stem if ending else stem + dot + extension, limits.FILE_NAME_UNITS - 2 * len(ending), "…") + ending


def not_given_block(reasons: Sequence[tuple[str, str]]) -> str:
    """For the agent, from each file's label and why it is missing. It is untrusted for the sake of the names."""
    bounds = {"entry_units": limits.CONTEXT_REPLY_UNITS, "block_units": limits.CONTEXT_BLOCK_UNITS}
    return untrusted_block("files that you cannot see, and why", reasons, keep="first", **bounds)


def _masked(content: bytes) -> bytes:
    """An agent's text file is part of its answer, and loses the same secrets."""
    with suppress(UnicodeDecodeError):
        return content if b"\0" in content else mask(content.decode()).encode()
    return content

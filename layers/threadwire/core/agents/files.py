"""A file on its way to an agent or from one."""

import hashlib
from enum import StrEnum

from pydantic import Field

from threadwire.core.base.bucket import Bucket, file_key
from threadwire.core.base.model import Model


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

    def read(self, bucket: Bucket) -> bytes:
        """Raises `NotInBucket`. A text can be large, so read one in ranges, from the bucket itself."""
        return b"".join(bucket.read(self.key)) if self.content is None else self.content

    def kept(self, bucket: Bucket, thread: str) -> File:
        """The same file once it is in the bucket, without its bytes. Keeping it again changes nothing."""
        key = self.key
        if not key:
            assert self.content is not None
            key = file_key(thread, hashlib.sha256(self.content).hexdigest())
            bucket.put(key, [self.content])
        return self.model_copy(update={"key": key, "content": None})

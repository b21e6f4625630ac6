"""Files that a hosted agent gives to the thread."""

import hashlib
import re
from collections.abc import Sequence
from mimetypes import MimeTypes

from threadwire.core.agents.files import File, FileKind
from threadwire.core.base import limits
from threadwire.core.base.redact import mask
from threadwire.core.base.text import units
from threadwire.core.hosted.arguments import BadArguments
from threadwire.core.hosted.messages import Message

_NAME = re.compile(r"\w[\w .()+-]*\.\w+")
_NOT_TEXT = re.compile(r"(image|audio|video)/(?!svg)|application/(pdf|zip|gzip|msword|vnd\.(ms-|openxml))")


def written_file(name: str, text: str) -> File:
    """Raises `BadArguments`."""
    if not _NAME.fullmatch(name) or units(name) > limits.FILE_NAME_UNITS:
        raise BadArguments("name must be a short file name with an ending and no folder, such as errors.csv")
    media_type, encoding = MimeTypes().guess_file_type(name)
    if encoding or _NOT_TEXT.match(media_type or ""):
        raise BadArguments("content is text, so name must have an ending such as .txt, .csv, .md or .json")
    content = mask(text).encode()
    return File(
        id=made_id(name.encode() + content),
        name=name,
        media_type=media_type or "text/plain",
        size=len(content),
        kind=FileKind.TEXT,
        content=content,
    )


def made_id(source: bytes) -> str:
    """For a file that was made here, and so has no id from the chat. It is short, since a model must copy it."""
    return f"T{hashlib.sha256(source).hexdigest()[:10].upper()}"


def ending_of(media_type: str) -> str:
    return MimeTypes().guess_extension(media_type, strict=False) or ""


def attached(messages: Sequence[Message]) -> dict[str, File]:
    """By id."""
    return {file.id: file for message in messages for file in message.attached}


def obstacle(file: File, earlier: dict[str, File], *, may_send: bool) -> str:
    """Why it cannot join the files that this turn attached `earlier`; "" if it can."""
    if not may_send:
        return "sending files is off in this channel"
    if file.size > limits.ATTACHED_FILE_BYTES:
        return f"it is over {limits.ATTACHED_FILE_BYTES} bytes"
    if len(earlier.keys() - {file.id}) >= limits.FILES_A_REPLY:
        return f"an answer can have only {limits.FILES_A_REPLY} files"
    return ""

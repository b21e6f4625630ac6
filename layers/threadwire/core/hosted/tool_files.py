"""Images and documents that a tool returns. They are checked as a person's uploads are."""

from threadwire.core.agents.files import File, FileKind
from threadwire.core.agents.images import BadImage, fitted
from threadwire.core.agents.sniffing import HEAD_BYTES, sniff
from threadwire.core.base import limits
from threadwire.core.hosted.attachments import ending_of, made_id


def image_file(stem: str, content: bytes) -> File:
    """Raises `BadImage`."""
    image = fitted(content)
    return File(
        id=made_id(content),
        name=stem + ending_of(image.media_type),
        media_type=image.media_type,
        size=len(image.content),
        kind=FileKind.IMAGE,
        content=image.content,
        width=image.width,
        height=image.height,
    )


def file_or_text(content: bytes, claimed_type: str) -> File | str:
    """A text is given as itself, and what a model cannot take as a line that says so."""
    found = sniff(content[:HEAD_BYTES], claimed_type)
    if found is None:
        return "[A file is left out: it is not of the type that the tool gave.]"
    if found.kind is FileKind.TEXT:
        return content.decode(found.encoding, "replace")
    if found.kind is FileKind.IMAGE:
        try:
            return image_file("image", content)
        except BadImage as error:
            return f"[An image is left out: {error}.]"
    if found.kind is FileKind.DOCUMENT and len(content) <= limits.DOCUMENT_BYTES:
        name, kind = "document" + ending_of(found.media_type), FileKind.DOCUMENT
        return File(
            id=made_id(content), name=name, media_type=found.media_type, size=len(content), kind=kind, content=content
        )
    return "[A file is left out: a model cannot read its type.]"

"""Files as a turn's preparation hands them to a hosted agent."""

import io
import uuid

from PIL import Image

from threadwire.core.agents.files import File, FileKind
from threadwire.core.agents.images import fitted
from threadwire.core.agents.sniffing import HEAD_BYTES, sniff
from threadwire.core.agents.text_files import TextScan
from threadwire.core.base import limits
from threadwire.core.base.bucket import file_key

PDF = b"%PDF-1.4\n1 0 obj << /Type /Page >> endobj\n%%EOF\n"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


def picture(number=0, size=(40, 30)):
    """A PNG, which is another for each number."""
    content = io.BytesIO()
    Image.new("RGB", size, (number, 90, 200)).save(content, "PNG")
    return content.getvalue()


def upload(hosted, content, claimed="", name="upload", id=None):
    id = id or f"F{uuid.uuid4().hex[:10].upper()}"
    kind, media_type, encoding = sniff(content[:HEAD_BYTES], claimed)
    file = File(id=id, name=name, media_type=media_type, size=len(content), kind=kind, key=file_key(hosted.thread, id))
    if kind is FileKind.TEXT:
        scan = TextScan()
        hosted.bucket.put(file.key, scan.cleaned([content], encoding))
        return file.model_copy(update={"excerpt": scan.excerpt(file, limits.HOSTED_EXCERPT_BYTES)})
    hosted.bucket.put(file.key, [content])
    image = fitted(content) if kind is FileKind.IMAGE else None
    return file.model_copy(
        update={"content": content} | ({"width": image.width, "height": image.height} if image else {})
    )

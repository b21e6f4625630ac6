"""What a reader is shown of a message or an artifact: its text, its data as JSON, and its tool calls."""

from collections.abc import Iterator

from threadwire.core.agents.a2a.dialects import DIALECTS
from threadwire.core.agents.a2a.dialects.base import ToolEvent, json_block, parts_of
from threadwire.core.agents.a2a.inline_files import encoded_content, file_name
from threadwire.core.agents.a2a.values import as_object, as_text
from threadwire.core.base import limits
from threadwire.core.base.ports import Json


def words(holder: Json) -> str:
    return "".join(as_text(part.get("text")) for part in parts_of(holder))


def answer_text(holder: Json) -> str | None:
    """Its text, its data as JSON, and a line for each file given by URL. None if it has nothing for the reader."""
    if not holder.get("parts") or any(dialect.hides(holder) for dialect in DIALECTS):
        return None
    pieces: list[str] = []
    length = 0
    for part in parts_of(holder):
        if isinstance(part.get("text"), str):
            pieces.append(as_text(part["text"]))
        elif block := _block(part):
            pieces.append(block.lstrip("\n") if pieces and pieces[-1].endswith("\n\n") else block)
        else:
            continue
        length += len(pieces[-1])
        if length > limits.REPLY_BYTES:  # it will be refused, and indented JSON can be far longer than its source
            break
    return "".join(pieces) if pieces else None


def _block(part: Json) -> str:
    if encoded_content(part) is not None:  # it is uploaded
        return ""
    if part.keys() & {"file", "url", "raw"}:  # fetching it would let an agent read whatever this function can reach
        name, url = file_name(part), as_text(part.get("url") or as_object(part.get("file")).get("uri"))
        link = url if url.startswith(("https://", "http://")) and len(url) <= limits.URL_BYTES else ""
        known = " ".join(filter(None, (name, link and f"{link} ")))
        return f"\n\n(The agent refers to a file that is kept elsewhere{': ' if known else ''}{known})\n\n"
    if "data" not in part:
        return ""
    texts = (dialect.data_text(part) for dialect in DIALECTS)
    text = next((text for text in texts if text is not None), None)
    return json_block(part["data"]) if text is None else text


def tool_events(holder: Json) -> Iterator[ToolEvent]:
    """The calls and results in a message, an artifact, a status update or a task, whichever framework wrote it."""
    if holder.get("parts") or holder.get("metadata"):
        for dialect in DIALECTS:
            yield from dialect.tool_events(holder)

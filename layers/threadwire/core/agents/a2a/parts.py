"""The parts of a message or an artifact: words to show, tool calls and results, and what is never shown."""

from collections.abc import Iterator

from threadwire.core.agents.a2a.values import as_list, as_object, as_text, estimated_tokens, written
from threadwire.core.agents.messages import ToolCall, ToolResult
from threadwire.core.base import limits
from threadwire.core.base.estimate import tokens
from threadwire.core.base.ports import Json
from threadwire.core.base.text import cut, one_line

CONFIRMATION = "adk_request_confirmation"

_TYPE_KEYS = ("adk_type", "kagent_type", "kagent.dev/a2a/part-type")
_THOUGHT_KEYS = ("adk_thought", "kagent_thought", "kagent.dev/a2a/thought")
# What ADK gives as a tool's result while it waits for a decision. The real one comes later, under the same id.
_AWAITING = "requires confirmation, please approve or reject"
_FILE_NAME_UNITS = 100
# Far more than a card shows, so that a secret which starts in it is still recognised.
_CARD_SOURCE_CHARS = 4096


def parts_of(holder: Json) -> Iterator[Json]:
    """Its parts, less the model's reasoning."""
    for part in map(as_object, filter(None, as_list(holder.get("parts")))):
        metadata = as_object(part.get("metadata"))
        if part and not (metadata and any(metadata.get(key) for key in _THOUGHT_KEYS)):
            yield part


def type_key(part: Json) -> str:
    """The metadata key by which a framework marked the part as its own, if it did."""
    metadata = as_object(part.get("metadata"))
    return next((key for key in _TYPE_KEYS if key in metadata), "")


def words(holder: Json) -> str:
    return "".join(as_text(part.get("text")) for part in parts_of(holder))


def answer_text(holder: Json) -> str | None:
    """Its text, with a line in place of each file or piece of data. None if it has nothing for the reader."""
    pieces: list[str] = []
    for part in parts_of(holder):
        if isinstance(part.get("text"), str):
            pieces.append(as_text(part["text"]))
        elif (note := _left_out(part)) and pieces[-1:] != [note]:
            pieces.append(note)
    return "".join(pieces).replace(")\n\n\n\n(", ")\n\n(") if pieces else None


def _left_out(part: Json) -> str:
    if part.keys() & {"file", "url", "raw"}:
        file = as_object(part.get("file"))
        name = cut(one_line(as_text(part.get("filename") or file.get("name"))), _FILE_NAME_UNITS, "…")
        url = as_text(part.get("url") or file.get("uri"))
        link = url if url.startswith(("https://", "http://")) and len(url) <= limits.URL_BYTES else ""
        known = " ".join(filter(None, (name, link and f"{link} ")))
        return f"\n\n(The agent sent a file that cannot be shown here{': ' if known else ''}{known})\n\n"
    if "data" in part and not type_key(part):
        return "\n\n(The agent sent structured data that cannot be shown here)\n\n"
    return ""


def tool_events(holder: Json) -> Iterator[ToolCall | ToolResult]:
    for part in parts_of(holder):
        data = as_object(part.get("data"))
        name = as_text(data.get("name"))
        if not name or name == CONFIRMATION or not (key := type_key(part)):
            continue
        call_id = as_text(data.get("id")) or name
        kind = as_object(part["metadata"])[key]
        if kind == "function_call":
            arguments, size = _for_card(data.get("args") or None)
            yield ToolCall(call_id, name, arguments, size)
        elif kind == "function_response":
            response = data.get("response")
            fields = as_object(response)
            if _AWAITING not in as_text(fields.get("error")):
                failed = bool(fields.get("error")) or fields.get("isError") is True
                result, size = _for_card(response)
                yield ToolResult(call_id, name, result, failed, size)


def _for_card(value: object) -> tuple[str, int]:
    """Its start as text, and the tokens of all of it."""
    text = "" if value is None else written(value, _CARD_SOURCE_CHARS)
    return text, tokens(text) if len(text) < _CARD_SOURCE_CHARS else estimated_tokens(value)

"""Streamed messages. Where reports of Slack's limits differ, the strictest applies."""

import copy
import re
from typing import Any

from threadwire_sandbox.slack import blocks as block_kit
from threadwire_sandbox.slack import markup, rich_text
from threadwire_sandbox.slack.arguments import Arguments, Json, Refusal
from threadwire_sandbox.slack.chat import customize, tag
from threadwire_sandbox.slack.directory import BOT_ID, BOT_USER
from threadwire_sandbox.slack.history import History
from threadwire_sandbox.slack.messages import Message

STREAM_BYTES = 10_600
CARD_FIELD_UNITS = 256


def start(history: History, arguments: Arguments) -> Json:
    channel = history.writable_channel(arguments.required("channel"))
    message = history.draft(channel.id, arguments.required("thread_ts"), user=BOT_USER, bot_id=BOT_ID)
    if not message.thread_ts:
        raise Refusal("invalid_thread_ts")
    if channel.kind != "im":
        _check_recipient(history, arguments)
    if arguments.text("task_display_mode") not in ("", "timeline", "plan"):
        raise Refusal("invalid_arguments", "task_display_mode must be timeline or plan")
    customize(history, message, arguments)
    message.folds_cards = arguments.text("task_display_mode") == "plan"
    _extend(history, message, arguments)
    message.streaming_since = history.clock()
    if history.is_agent:
        history.sessions[channel.id, message.thread_ts] = "processing"
    history.add(message)
    return {"channel": channel.id, "ts": message.ts}


def append(history: History, arguments: Arguments) -> Json:
    message = _open_stream(history, arguments)
    if "chunks" not in arguments:
        arguments.required("markdown_text")
    _extend(history, message, arguments)
    history.touch(message)
    return {"channel": message.channel, "ts": message.ts}


def stop(history: History, arguments: Arguments) -> Json:
    message = _open_stream(history, arguments)
    closing = arguments.structure("blocks", list, "invalid_blocks_format")
    block_kit.check(closing)
    before = message.wire()
    _extend(history, message, arguments)
    warning = tag(message, arguments)
    message.blocks += closing
    history.record_effects(message, markup.block_pings(message.blocks), markup.images(closing))
    history.end_stream(message)
    if history.is_agent:
        history.sessions[message.channel, message.thread_ts or ""] = arguments.text("session_status") or "active"
    history.changed(message, before)
    return {"channel": message.channel, "ts": message.ts, "message": message.wire(), **warning}


def _check_recipient(history: History, arguments: Arguments) -> None:
    for name in ("recipient_user_id", "recipient_team_id"):
        if not arguments.text(name):
            raise Refusal(f"missing_{name}")
    if not re.fullmatch(r"[UW][A-Z0-9]{2,}", arguments.text("recipient_user_id")):
        raise Refusal("invalid_arguments", "recipient_user_id must be a user's id")
    user = history.users.get(arguments.text("recipient_user_id"))
    if not user or user.team != arguments.text("recipient_team_id"):
        raise Refusal("user_not_found")


def _open_stream(history: History, arguments: Arguments) -> Message:
    message = history.find(history.writable_channel(arguments.required("channel")).id, arguments.required("ts"))
    if not message.ours:
        raise Refusal("message_not_owned_by_app")
    if not message.streaming:
        raise Refusal("stopped_by_user" if message.stopped_by_user else "message_not_in_streaming_state")
    return message


def _extend(history: History, message: Message, arguments: Arguments) -> None:
    """All of the call's chunks or none."""
    chunks = arguments.structure("chunks", list, "invalid_chunks")
    form = "chunks" if chunks else message.stream_form
    if text := arguments.text("markdown_text"):
        if chunks:
            raise Refusal("cannot_provide_both_markdown_text_and_chunks")
        form, chunks = "markdown_text", [{"type": "markdown_text", "text": text}]
    if message.stream_form not in ("", form):
        raise Refusal("streaming_mode_mismatch")
    blocks = copy.deepcopy(message.blocks)
    try:
        for chunk in chunks:
            _apply(blocks, chunk, message.folds_cards)
    except KeyError, TypeError, AttributeError:
        raise Refusal("invalid_chunks") from None
    if len(blocks) > block_kit.MOST_BLOCKS:
        raise Refusal("msg_blocks_too_many")
    counted_twice = [node.get(part) for node in markup.nodes(blocks) for part in ("details", "output")]
    texts = [node.get(part) for node in markup.nodes([blocks, counted_twice]) for part in ("text", "title")]
    if sum(len(text.encode(errors="replace")) for text in texts if isinstance(text, str)) > STREAM_BYTES:
        raise Refusal("msg_too_long")
    message.blocks, message.stream_form = blocks, form
    message.text = "\n".join([*(card["title"] for card in message.cards), message.markdown]).strip()
    live = "\n".join([*(card["title"] for card in message.cards), markup.block_prose(blocks)])
    history.record_effects(message, markup.pings(live), markup.images(blocks))  # a stream unfurls no link


def _apply(blocks: list[Json], chunk: Any, folds_cards: bool) -> None:
    if chunk["type"] == "markdown_text":
        if not blocks or blocks[-1]["type"] != "markdown":
            blocks.append({"type": "markdown", "text": ""})
        blocks[-1]["text"] += chunk["text"]
    elif chunk["type"] == "task_update":
        _update_card(_plan(blocks)["tasks"] if folds_cards else blocks, chunk)
    elif chunk["type"] == "plan_update" and 0 < block_kit.units(chunk["title"]) <= CARD_FIELD_UNITS:
        if folds_cards:
            _plan(blocks)["title"] = chunk["title"]
    elif chunk["type"] == "blocks":
        block_kit.check(chunk["blocks"])
        blocks += chunk["blocks"]
    else:
        raise Refusal("invalid_chunks")


def _plan(blocks: list[Json]) -> Json:
    if not any(block["type"] == "plan" for block in blocks):
        blocks.append({"type": "plan", "title": "Thinking", "tasks": []})
    return next(block for block in blocks if block["type"] == "plan")


def _update_card(blocks: list[Json], chunk: Json) -> None:
    longest = max(block_kit.units(chunk.get(part, "")) for part in ("title", "details", "output"))
    if chunk["status"] not in block_kit.TASK_STATUSES or not chunk["title"] or longest > CARD_FIELD_UNITS:
        raise Refusal("invalid_chunks")
    card = next((block for block in blocks if block.get("task_id") == chunk["id"]), None)
    if card is None:
        blocks.append(card := {"type": "task_card", "task_id": chunk["id"]})
    card |= {"title": chunk["title"], "status": chunk["status"]}
    for part in ("details", "output"):
        if chunk.get(part):  # Slack appends these, where it replaces the title and the status
            card.setdefault(part, rich_text.of_text(""))["elements"][0]["elements"][0]["text"] += chunk[part]

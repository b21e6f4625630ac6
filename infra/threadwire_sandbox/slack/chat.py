"""Posting, editing and deleting messages and reactions."""

import re

from threadwire_sandbox.slack import blocks as block_kit
from threadwire_sandbox.slack import files, markup
from threadwire_sandbox.slack.arguments import Arguments, Json, Refusal
from threadwire_sandbox.slack.directory import BOT_ID, BOT_USER
from threadwire_sandbox.slack.history import History
from threadwire_sandbox.slack.messages import Message

POST_TEXT_CHARS = 40_000
UPDATE_TEXT_BYTES = 4000
CUSTOMIZE = "chat:write.customize"


def post_message(history: History, arguments: Arguments) -> Json:
    message = _draft(history, arguments)
    customize(history, message, arguments)
    warning = tag(message, arguments)
    _record_effects(history, message, arguments)
    if arguments.flag("unfurl_links", True) or arguments.flag("unfurl_media", True):
        text = markup.prose(message.text) + "\n" + markup.block_prose([message.blocks, message.extras])
        history.record_effects(message, (), markup.urls(text))
    history.add(message)
    return {"channel": message.channel, "ts": message.ts, "message": message.wire(), **warning}


def post_ephemeral(history: History, arguments: Arguments) -> Json:
    message = _draft(history, arguments)
    message.only_for = arguments.required("user")
    if message.only_for not in history.channels[message.channel].members:
        raise Refusal("user_not_in_channel")
    history.keep(message)
    return {"message_ts": message.ts}


def update(history: History, arguments: Arguments) -> Json:
    message = _own(history, arguments, "cant_update_message")
    if message.streaming:
        raise Refusal("streaming_state_conflict")
    text, blocks, extras = _content(arguments)
    if len(text.encode(errors="replace")) > UPDATE_TEXT_BYTES:
        raise Refusal("msg_too_long")
    all_rich = message.blocks and all(map(_is_rich, message.blocks))
    if all_rich and blocks and not any(map(_is_rich, blocks)):
        raise Refusal("block_mismatch")
    files.check_images(history, blocks)
    before = message.wire()
    warning = tag(message, arguments)
    message.text, message.blocks = text, blocks
    message.extras |= extras | {"edited": {"user": BOT_USER, "ts": history.next_ts()}}
    _record_effects(history, message, arguments)
    history.changed(message, before)
    return {"channel": message.channel, "ts": message.ts, "text": text, "message": message.wire(), **warning}


def delete(history: History, arguments: Arguments) -> Json:
    message = _own(history, arguments, "cant_delete_message")
    history.remove(message)
    return {"channel": message.channel, "ts": message.ts}


def add_reaction(history: History, arguments: Arguments) -> Json:
    message, name = _reaction(history, arguments)
    if name in message.reactions:
        raise Refusal("already_reacted")
    message.reactions[name] = [BOT_USER]
    history.touch(message)
    return {}


def remove_reaction(history: History, arguments: Arguments) -> Json:
    message, name = _reaction(history, arguments)
    if not message.reactions.pop(name, None):
        raise Refusal("no_reaction")
    history.touch(message)
    return {}


def validate_blocks(history: History, arguments: Arguments) -> Json:
    arguments.required("blocks")
    block_kit.check(arguments.structure("blocks", list, "invalid_blocks_format"))
    return {}


def customize(history: History, message: Message, arguments: Arguments) -> None:
    """Under a name or an icon of its own, a message loses its `user`, as one from a webhook has none."""
    icons = {kind: arguments.text(f"icon_{kind}") for kind in ("emoji", "url") if f"icon_{kind}" in arguments}
    if not icons and "username" not in arguments:
        return
    history.need_scope(CUSTOMIZE)
    message.user = None
    message.extras |= {"subtype": "bot_message", "username": arguments.text("username") or "Threadwire"}
    if icons:
        message.extras["icons"] = {"emoji": icons["emoji"]} if "emoji" in icons else {"image_48": icons["url"]}


def tag(message: Message, arguments: Arguments) -> Json:
    """Set the metadata, if any was given. Slack drops a bad one with only a warning, which this returns."""
    if "metadata" in arguments:
        metadata = arguments.structure("metadata", dict, "invalid_metadata_format")
        named = re.fullmatch(r"[A-Za-z0-9_-]+", str(metadata.get("event_type", "")))
        if metadata and not (named and isinstance(metadata.get("event_payload"), dict)):
            return {"warning": "invalid_metadata_schema"}
        message.metadata = metadata
    return {}


def _content(arguments: Arguments) -> tuple[str, list[Json], Json]:
    text = arguments.text("text")
    blocks = arguments.structure("blocks", list, "invalid_blocks_format")
    attachments = arguments.objects("attachments", "invalid_attachments")
    if markdown := arguments.text("markdown_text"):
        if text or blocks:
            raise Refusal("markdown_text_conflict")
        if block_kit.units(markdown) > block_kit.MARKDOWN_UNITS:
            raise Refusal("msg_too_long")
        blocks = [{"type": "markdown", "text": markdown}]
    if not (text or blocks or attachments):
        raise Refusal("no_text")
    block_kit.check(blocks)
    for attachment in attachments:
        block_kit.check(attachment.get("blocks", []))
    return text, blocks, {"attachments": attachments} if "attachments" in arguments else {}


def _draft(history: History, arguments: Arguments) -> Message:
    channel = history.writable_channel(arguments.required("channel"))
    text, blocks, extras = _content(arguments)
    files.check_images(history, blocks)
    content = {"text": text[:POST_TEXT_CHARS], "blocks": blocks, "extras": extras}
    return history.draft(channel.id, arguments.text("thread_ts"), user=BOT_USER, bot_id=BOT_ID, **content)


def _own(history: History, arguments: Arguments, error: str) -> Message:
    message = history.find(history.writable_channel(arguments.required("channel")).id, arguments.required("ts"))
    if not message.ours:
        raise Refusal(error)
    return message


def _reaction(history: History, arguments: Arguments) -> tuple[Message, str]:
    channel = history.writable_channel(arguments.required("channel"))
    if not re.fullmatch(r"[a-z0-9_+'-]+(::skin-tone-\d)?", arguments.required("name")):
        raise Refusal("invalid_name")
    return history.find(channel.id, arguments.required("timestamp")), arguments.text("name")


def _is_rich(block: Json) -> bool:
    return block["type"] in ("markdown", "rich_text")


def _record_effects(history: History, message: Message, arguments: Arguments) -> None:
    bare = arguments.flag("link_names") or arguments.text("parse") == "full"
    pings = markup.pings(message.text, bare=bare) | markup.block_pings([message.blocks, message.extras])
    history.record_effects(message, pings, markup.images([message.blocks, message.extras]))

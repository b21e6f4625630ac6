"""Closing the difference between what a post should show and what Slack has, one call at a time.

Nothing here depends on how the difference came about, so a take-over, a take-back and a roll-over are the same code.
"""

import hashlib
from dataclasses import dataclass, field

from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.chat import sentences
from threadwire.core.chat.content import ReplyView
from threadwire.core.chat.errors import Remedy
from threadwire.core.chat.ids import ts_order
from threadwire.core.slack.errors import SlackError
from threadwire.core.slack.markup import plain
from threadwire.core.slack.render import Message, Rendered, Streamed, notice, reply_messages, stream_chunks
from threadwire.core.slack.render.blocks import preview
from threadwire.core.slack.render.content import content_message
from threadwire.core.slack.requests import METADATA_TYPE
from threadwire.core.thread.posts import Part, Post

START, APPEND, STOP = "chat.startStream", "chat.appendStream", "chat.stopStream"
POST, UPDATE, DELETE, UPLOAD = "chat.postMessage", "chat.update", "chat.delete", "files.upload"
_MOST_REPLACEMENTS = 3


@dataclass(frozen=True)
class SlackCall:
    method: str
    arguments: Json
    part: int = 0
    digest: str = ""
    streamed: Streamed | None = None


class Undeliverable(Exception):
    """Slack will never take this post. The message is Slack's error code."""


@dataclass
class Target:
    """What a post should show now."""

    post: Post
    view: ReplyView | None
    recipient: Json | None = None  # set if the reply may start as a stream
    _rendered: dict[tuple[int, bool], Rendered] = field(default_factory=dict)

    def rendered(self) -> Rendered:
        form = (self.post.plainness, self.post.file_refused)
        if form not in self._rendered:
            self._rendered[form] = _render(self.post, self.view)
        return self._rendered[form]


def next_call(target: Target, now: float) -> SlackCall | None:
    post, view = target.post, target.view
    channel, thread_ts = post.thread.channel, post.thread.root
    if post.parts and post.parts[0].streaming_since is not None:
        return _continue_stream(post, view, now)
    if not post.parts and view and target.recipient and (plan := stream_chunks(view, Streamed())):
        arguments = {"channel": channel, "thread_ts": thread_ts, "chunks": plan[0], **target.recipient}
        return SlackCall(START, arguments, streamed=plan[1]) if plan[0] else None
    for number, part in enumerate(post.parts[: post.kept]):
        if part.remains:
            return _write(post, number, part.remains, "")
    messages, file = target.rendered()
    for number, message in enumerate(messages, post.kept):
        digest = digest_of(message)
        if number >= len(post.parts) or post.parts[number].digest != digest:
            return _write(post, number, message, digest)
    if not post.is_open and (spare := post.surplus or [part.ts for part in post.parts[post.kept + len(messages) :]]):
        return SlackCall(DELETE, {"channel": channel, "ts": spare[-1]})
    if file and not post.file_sent:
        return SlackCall(
            UPLOAD, {"channel": channel, "thread_ts": thread_ts, "filename": filename(post), "content": file}
        )
    return None


def succeeded(post: Post, call: SlackCall, ts: str, now: float) -> None:
    if call.method == START:
        post.parts.append(Part(ts=ts, streaming_since=now, streamed=call.streamed))
    elif call.method == POST:
        post.parts.append(Part(ts=ts, digest=call.digest))
    elif call.method == APPEND:
        post.parts[0].streamed = call.streamed
    elif call.method in (STOP, UPDATE):
        part = post.parts[call.part]
        remains = part.remains if call.method == STOP else None
        post.parts[call.part] = Part(ts=part.ts, digest=call.digest, remains=remains)
    elif call.method == DELETE:
        post.surplus = [spare for spare in post.surplus if spare != call.arguments["ts"]]
        post.parts = [part for part in post.parts if part.ts != call.arguments["ts"]]
    else:
        post.file_sent = True


def refused(target: Target, call: SlackCall, error: SlackError, now: float) -> None:
    """Find another way after an error that trying again cannot cure, or raise `Undeliverable`."""
    post = target.post
    if call.method == START:
        target.recipient = None
    elif call.method == APPEND or (
        call.method == STOP and "chunks" in call.arguments and error.remedy is Remedy.SIMPLIFY
    ):
        post.parts[0].streamed = None
    elif call.method in (STOP, DELETE) or (call.method == UPDATE and call.part < post.kept):
        succeeded(post, call, "", now)
    elif call.method == UPLOAD:
        post.file_refused = True
    elif error.code == "streaming_state_conflict" and call.part == 0 and post.replaced < _MOST_REPLACEMENTS:
        post.replaced += 1
        post.parts[0].streaming_since = now
    elif error.remedy is Remedy.SIMPLIFY and not post.plainness:
        post.plainness = 1
    elif call.method == UPDATE and post.replaced < _MOST_REPLACEMENTS:
        # It cannot be edited, so it is posted anew, with those after it to keep their order.
        post.replaced += 1
        post.surplus += [part.ts for part in post.parts[call.part :]]
        del post.parts[call.part :]
    elif error.remedy is Remedy.SIMPLIFY and post.plainness == 1 and post.reply:
        post.give_up()
    else:
        raise Undeliverable(error.code)


def adopt(post: Post, ours: list[Json], others_ts: set[str], now: float) -> None:
    """Set `post.parts` to what the thread really holds. `ours` are our bot's messages in it, oldest first."""
    known = {part.ts: number for number, part in enumerate(post.parts)}
    found: dict[int, list[Part]] = {}
    uploads = []
    for message in ours:
        ts, tag = message["ts"], _tag_of(message)
        if ts in post.surplus:
            continue
        if any(file.get("name") == filename(post) for file in message.get("files", ())):
            uploads.append(ts)
        elif tag.get("post") == post.tag:
            found.setdefault(int(tag.get("part", 0)), []).append(Part(ts=ts, digest=str(tag.get("digest", ""))))
        elif ts in known or (not tag and ts not in others_ts and _may_be_its_stream(post, message)):
            # A stream gets its metadata only when it stops.
            found.setdefault(known.get(ts, 0), []).append(Part(ts=ts, streaming_since=None if known.get(ts) else now))
    post.file_sent |= bool(uploads)
    post.surplus += uploads[1:]
    post.parts = []
    while candidates := found.get(len(post.parts)):
        chosen = next((part for part in candidates if part.ts in known), candidates[0])
        candidates.remove(chosen)
        post.parts.append(chosen)
    post.surplus += [part.ts for doubles in found.values() for part in doubles]
    post.kept = min(post.kept, len(post.parts))
    for part in post.parts[: post.kept]:
        part.remains = _without_buttons(next(message for message in ours if message["ts"] == part.ts))


def digest_of(message: Message) -> str:
    return hashlib.sha256(message.model_dump_json().encode()).hexdigest()[:16]


def filename(post: Post) -> str:
    return f"answer-{hashlib.sha256(post.id.encode()).hexdigest()[:8]}.md"


def _render(post: Post, view: ReplyView | None) -> Rendered:
    if post.is_given_up:
        return Rendered([notice(sentences.UNDELIVERABLE)], None)
    message = content_message(post.content) if post.content else post.message
    fixed = Rendered([message] if message else [], None)
    messages, file = reply_messages(view, may_attach=not post.file_refused) if view else fixed
    return Rendered([message.simplified() for message in messages] if post.plainness else messages, file)


def _continue_stream(post: Post, view: ReplyView | None, now: float) -> SlackCall | None:
    part = post.parts[0]
    where = {"channel": post.thread.channel, "ts": part.ts}
    plan = stream_chunks(view, part.streamed) if view and part.streamed and not post.kept else None
    is_young = now - (part.streaming_since or 0) < limits.STREAM_AGE
    if plan and post.is_open and is_young:
        return SlackCall(APPEND, where | {"chunks": plan[0]}, streamed=plan[1]) if plan[0] else None
    # From here on the same message is edited, which has no time limit and can take text back.
    last = {"chunks": plan[0]} if plan and plan[0] else {}
    return SlackCall(STOP, where | last | {"metadata": _metadata(post, 0, "")})


def _write(post: Post, number: int, message: Message, digest: str) -> SlackCall:
    channel, thread_ts = post.thread.channel, post.thread.root
    content: Json = {"channel": channel, "text": message.text, "blocks": message.blocks, "parse": "none"}
    content |= {"metadata": _metadata(post, number, digest), "unfurl_links": False, "unfurl_media": False}
    if number < len(post.parts):
        return SlackCall(UPDATE, content | {"ts": post.parts[number].ts}, number, digest)
    return SlackCall(POST, content | {"thread_ts": thread_ts}, number, digest)


def _without_buttons(message: Json) -> Message | None:
    blocks = message.get("blocks") or []
    kept = [block for block in blocks if block["type"] != "actions" and block.get("status") != "in_progress"]
    return Message(text=preview(plain(message.get("text", ""))), blocks=kept) if kept != blocks else None


def _metadata(post: Post, part: int, digest: str) -> Json:
    return {"event_type": METADATA_TYPE, "event_payload": {"post": post.tag, "part": part, "digest": digest}}


def _tag_of(message: Json) -> Json:
    metadata = message.get("metadata") or {}
    return (metadata.get("event_payload") or {"post": ""}) if metadata.get("event_type") == METADATA_TYPE else {}


def _may_be_its_stream(post: Post, message: Json) -> bool:
    is_other_use_of_the_token = any(message.get(name) for name in ("metadata", "attachments", "files"))
    return bool(post.after_ts) and ts_order(message["ts"]) > ts_order(post.after_ts) and not is_other_use_of_the_token

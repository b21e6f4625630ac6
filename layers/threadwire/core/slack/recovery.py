"""Finding a post's messages in Slack again, after a crash or a call whose outcome is unknown.

Every message that we write carries metadata that names its post and its place in it. A file can carry none, so it
is known by its id, or by a name that was made from its post's.
"""

import hashlib
import json

from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.ids import ts_order
from threadwire.core.slack.buttons import button
from threadwire.core.slack.markup import plain
from threadwire.core.slack.render import Message, Rendered
from threadwire.core.slack.render.blocks import Block, preview
from threadwire.core.slack.requests import METADATA_TYPE
from threadwire.core.thread.posts import Part, Post

_CLOCK_DIFFERENCE = 5 * limits.MINUTE  # between ours and Slack's, at the most that a signature allows


def metadata(post: Post, part: int, digest: str = "", *, is_preface: bool = False) -> Json:
    tag = _preface_tag(post) if is_preface else post.tag
    payload = {"post": tag, "part": part, "digest": digest, "thread": post.thread.root or ""}
    binding = {"binding": post.binding} if post.binding else {}
    return {"event_type": METADATA_TYPE, "event_payload": payload | binding}


def binding_of(message: Json) -> str:
    """The Binding that one of our own messages spoke for. It is empty on a stream that has not stopped."""
    return str(tag_of(message).get("binding", ""))


def filename(post: Post) -> str:
    suffix = hashlib.sha256(post.id.encode()).hexdigest()[:8]
    return f"request-{suffix}.txt" if post.content else f"answer-{suffix}.md"


def earliest_ts(post: Post) -> str:
    """No message of the post is older than this."""
    start = post.after_ts or f"{max(post.at - _CLOCK_DIFFERENCE, 0):.6f}"
    return min([start, *(part.ts for part in post.parts)], key=ts_order)


def adopt(post: Post, ours: list[Json], others_ts: set[str], now: float) -> None:
    """Set `post.parts` to what the thread really holds. `ours` are our bot's messages in it, oldest first."""
    known = {part.ts: number for number, part in enumerate(post.parts)}
    found: dict[int, list[Part]] = {}
    uploads: list[str] = []
    preface: dict[int, list[str]] = {}
    for message in ours:
        ts, tag = message["ts"], tag_of(message)
        if ts in post.surplus:
            continue
        if _has_its_file(post, message):
            uploads.append(ts)
        elif tag.get("post") == _preface_tag(post):
            preface.setdefault(int(tag["part"]), []).append(ts)
        elif tag.get("post") == post.tag:
            found.setdefault(int(tag.get("part", 0)), []).append(Part(ts=ts, digest=str(tag.get("digest", ""))))
        elif ts in known or (not tag and ts not in others_ts and _may_be_its_stream(post, message)):
            # A stream gets its metadata only when it stops.
            found.setdefault(known.get(ts, 0), []).append(Part(ts=ts, streaming_since=None if known.get(ts) else now))
    post.file_sent |= bool(uploads)
    post.preface_sent = next(number for number in range(len(preface) + 1) if number not in preface)
    post.surplus += [ts for copies in (uploads, *preface.values()) for ts in copies[1:]]
    post.parts = []
    while candidates := found.get(len(post.parts)):
        chosen = next((part for part in candidates if part.ts in known), candidates[0])
        candidates.remove(chosen)
        post.parts.append(chosen)
    post.surplus += [part.ts for doubles in found.values() for part in doubles]
    post.kept = min(post.kept, len(post.parts))
    for part in post.parts[: post.kept]:
        part.remains = _at_rest(next(message for message in ours if message["ts"] == part.ts))


def has_lost_a_tag(post: Post, ours: list[Json]) -> bool:
    """Whether a message that is known to have been written with metadata has come back without."""
    written = {part.ts for part in post.parts if part.digest}
    return any(message["ts"] in written and not tag_of(message) for message in ours)


def tagged_by_content(post: Post, ours: list[Json], rendered: Rendered, others_ts: set[str]) -> list[Json]:
    """For `adopt`, where Slack keeps no metadata: the post's messages get theirs back, and other untagged ones go.

    Otherwise any finished message would pass for an open stream, and be overwritten.
    """
    known = {part.ts for part in post.parts}
    places = {plain(message.text): metadata(post, n, is_preface=True) for n, message in enumerate(rendered.preface)}
    places |= {plain(message.text): metadata(post, n) for n, message in enumerate(rendered.messages, post.kept)}
    its_stop_button = button(Action.STOP, post.id)["value"]
    kept = []
    for message in ours:
        if tag_of(message) or message["ts"] in known or message.get("files"):
            kept.append(message)
        elif message["ts"] not in others_ts and (tag := places.pop(plain(message.get("text", "")), None)):
            kept.append(message | {"metadata": tag})
        elif json.dumps(its_stop_button) in json.dumps(message.get("blocks")):
            kept.append(message)
    return kept


def collect_strays(post: Post, ours: list[Json]) -> None:
    """The post's thread is gone. Of `ours` at the top of the channel, mark those meant for it to be deleted."""
    strays = [m["ts"] for m in ours if tag_of(m).get("thread") == post.thread.root or _has_its_file(post, m)]
    post.surplus = list(dict.fromkeys([*post.surplus, *strays]))
    post.parts, post.kept = [], 0


def _at_rest(message: Json) -> Json | None:
    """The message without its buttons and its signs of work; None if it has neither."""
    blocks = message.get("blocks") or []
    kept = [rested for block in blocks if (rested := _rested(block))]
    return Message(text=preview(plain(message.get("text", ""))), blocks=kept).model_dump() if kept != blocks else None


def _rested(block: Block) -> Block | None:
    if block["type"] == "actions" or block.get("status") == "in_progress":
        return None
    if block["type"] == "plan":
        tasks = [task for task in block.get("tasks", ()) if task.get("status") != "in_progress"]
        return block | {"title": "Steps", "tasks": tasks} if tasks else None
    return block


def _preface_tag(post: Post) -> str:
    return f"{post.id}/preface"


def _has_its_file(post: Post, message: Json) -> bool:
    ids = set(filter(None, post.file_ids))
    return any(file.get("id") in ids or file.get("name") == filename(post) for file in message.get("files", ()))


def tag_of(message: Json) -> Json:
    given = message.get("metadata") or {}
    return (given.get("event_payload") or {"post": ""}) if given.get("event_type") == METADATA_TYPE else {}


def _may_be_its_stream(post: Post, message: Json) -> bool:
    is_other_use_of_the_token = any(message.get(name) for name in ("metadata", "attachments", "files"))
    return bool(post.after_ts) and ts_order(message["ts"]) > ts_order(post.after_ts) and not is_other_use_of_the_token

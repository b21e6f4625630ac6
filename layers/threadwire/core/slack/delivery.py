"""Closing the difference between what a post should show and what Slack has, one call at a time.

Nothing here depends on how the difference came about. So the same code serves a reply that grows, text that the agent
takes back, and a runner that takes over from one that crashed.
"""

import hashlib
from dataclasses import dataclass, field

from threadwire.core.agents.files import File
from threadwire.core.base import limits
from threadwire.core.base.assumptions import Assumption
from threadwire.core.base.ports import Json
from threadwire.core.chat import sentences
from threadwire.core.chat.content import Files, ReplyView
from threadwire.core.chat.errors import ChatError, Remedy
from threadwire.core.slack import recovery, uploads
from threadwire.core.slack.errors import NOTHING_TO_UPLOAD, PERSONA_REFUSED, TOO_LARGE, is_about_the_method
from threadwire.core.slack.methods import APPEND, DELETE, POST, SHARE, STAGE, START, STOP, UPDATE
from threadwire.core.slack.render import Message, Rendered, Streamed, notice, reply_messages, stream_chunks
from threadwire.core.slack.render.content import content_messages, files_left_out
from threadwire.core.thread.posts import Part, Plainness, Post, Reduction
from threadwire.core.thread.publisher import Recipient, Undeliverable

_MOST_REPLACEMENTS = 3


@dataclass(frozen=True)
class SlackCall:
    method: str
    arguments: Json
    part: int = 0
    digest: str = ""
    streamed: Json | None = None  # what the stream holds once the call has succeeded
    is_preface: bool = False
    has_text: bool = True  # False while a reply shows only signs of work


@dataclass
class Target:
    """What a post should show now."""

    post: Post
    view: ReplyView | None
    recipient: Recipient | None = None  # set if the reply may start as a stream
    may_post: bool = True
    _rendered: dict[tuple[object, ...], Rendered] = field(default_factory=dict)

    def rendered(self) -> Rendered:
        form = (self.post.plainness, self.post.reduction, self.post.file_refused, *self.post.file_ids)
        if form not in self._rendered:
            self._rendered[form] = _render(self.post, self.view)
        return self._rendered[form]

    def files(self) -> tuple[File, ...]:
        """An agent's own, or one with what messages have no room for."""
        if isinstance(self.post.content, Files):
            return self.post.content.files
        if not (text := self.rendered().file):
            return ()
        name, content = recovery.filename(self.post), text.encode()
        return (File(id=name, name=name, media_type="text/plain", size=len(content), content=content),)

    @property
    def has_text(self) -> bool:
        return not self.view or bool(self.view.text.strip())


def next_call(target: Target, now: float) -> SlackCall | None:
    post, view = target.post, target.view
    if post.is_streaming:
        return _continue_stream(target, now)
    if not post.parts and view and target.recipient and target.may_post and (plan := stream_chunks(view, Streamed())):
        return _start_stream(target, target.recipient, *plan)
    for number, part in enumerate(post.parts[: post.kept]):
        if part.remains:
            return _write(target, number, Message.model_validate(part.remains), "")
    rendered = target.rendered()
    _replace_if_unnoticed(target, post.kept + len(rendered.messages))
    if call := _before_the_messages(target, rendered):
        return call
    for number, message in enumerate(rendered.messages, post.kept):
        digest = digest_of(message)
        if post.parts[number].digest != digest if number < len(post.parts) else target.may_post:
            return _write(target, number, message, digest)
    spare = post.surplus or [part.ts for part in post.parts[post.kept + len(rendered.messages) :]]
    if spare and not (post.is_open and target.may_post):  # a reply that grows may need its spare parts again
        return SlackCall(DELETE, {"channel": post.thread.channel, "ts": spare[-1]})
    return _upload(target)


def succeeded(post: Post, call: SlackCall, ts: str, now: float) -> None:
    """`ts` is that of a new message, or a staged file's id."""
    if call.is_preface:
        post.preface_sent += 1
    elif call.method == START:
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
    elif call.method == STAGE:
        post.file_ids.append(ts)
    else:
        post.file_sent = True
        post.unsure |= isinstance(post.content, Files)  # only a look shows whether its thread was still there
    if post.is_open:
        _note_attention(post, call, now)


def refused(target: Target, call: SlackCall, error: ChatError, now: float) -> None:
    """Find another way after an error that trying again cannot cure, or raise `Undeliverable`."""
    post = target.post
    may_be_the_content = error.remedy in (Remedy.SIMPLIFY, Remedy.UNKNOWN)
    if post.persona and error.code == PERSONA_REFUSED:
        post.persona = None
    elif call.method == START:
        target.recipient = None
    elif call.method == APPEND or (call.method == STOP and "chunks" in call.arguments and may_be_the_content):
        post.end_stream()
    elif call.method in (STOP, DELETE) or (call.method == UPDATE and call.part < post.kept):
        succeeded(post, call, "", now)  # there is nothing better to do with that message than to leave it
    elif call.method in (STAGE, SHARE):
        uploads.refused(post, call.method, error, len(target.files()))
    elif error.code == "streaming_state_conflict" and call.part == 0 and post.replaced < _MOST_REPLACEMENTS:
        post.replaced += 1
        post.parts[0].streaming_since = now
    elif may_be_the_content and _simplify(target, less_may_do=_less_may_do(call, error)):
        pass
    elif call.method == UPDATE and post.replaced < _MOST_REPLACEMENTS:
        post.replaced += 1
        post.show_anew(call.part)
    elif may_be_the_content and not post.is_open and not post.is_given_up and target.view:
        post.give_up()
    else:
        raise Undeliverable(error.code)


def broken_assumption(call: SlackCall, error: ChatError) -> Assumption | None:
    """What a refusal that is being worked around says of Slack. None if it is about one message, file or channel."""
    if not is_about_the_method(error) or error.code == NOTHING_TO_UPLOAD:
        return None
    if error.code == PERSONA_REFUSED:
        return Assumption.PERSONA
    if call.method == START:
        return Assumption.STREAM
    if call.method in (STAGE, SHARE):
        return Assumption.FILE_OUT
    if error.remedy is not Remedy.SIMPLIFY:
        return None
    if call.method in (APPEND, STOP):  # a stream's size limit is known to vary
        return None if error.code in TOO_LARGE else Assumption.STREAM
    if error.code in TOO_LARGE:
        return Assumption.LONG_ANSWER
    if _has_image(call):
        return Assumption.IMAGE
    return Assumption.TABLE if "table" in str(error) else Assumption.LAYOUTS


def digest_of(message: Message) -> str:
    return hashlib.sha256(message.model_dump_json().encode()).hexdigest()[:16]


def _render(post: Post, view: ReplyView | None) -> Rendered:
    if post.is_given_up:
        return Rendered([notice(sentences.UNDELIVERABLE)])
    if view:
        rendered = reply_messages(view, may_attach=not post.file_refused, reduction=post.reduction)
    elif isinstance(post.content, Files):
        rendered = files_left_out(uploads.left_out(post, post.content.files))
    elif post.content:
        rendered = content_messages(post.content, may_attach=not post.file_refused, reduction=post.reduction)
    else:
        rendered = Rendered([Message.model_validate(post.message)] if post.message else [])
    if post.plainness is Plainness.FORMATTED:
        return rendered
    preface = tuple(message.simplified() for message in rendered.preface)
    return rendered._replace(messages=[message.simplified() for message in rendered.messages], preface=preface)


def _less_may_do(call: SlackCall, error: ChatError) -> bool:
    """Whether Slack refused the size, or pointed at the steps, or may have refused an image."""
    starts_with_steps = call.arguments["blocks"][0]["type"] == "plan"
    return error.code in TOO_LARGE or (starts_with_steps and "/blocks/0" in str(error)) or _has_image(call)


def _has_image(call: SlackCall) -> bool:
    return any(block["type"] == "image" for block in call.arguments.get("blocks", ()))


def _simplify(target: Target, *, less_may_do: bool) -> bool:
    """Move to the next form that Slack has not seen. False if none is left.

    Plain text is hardly smaller than formatted text, and reads worse, so if less may do, that is tried first.
    """
    post, refused_form = target.post, target.rendered()
    while target.rendered() == refused_form:
        reduces_first = less_may_do and post.reduction < Reduction.SMALL_PAGES
        if post.plainness is Plainness.FORMATTED and not reduces_first:
            post.plainness = Plainness.PLAIN_TEXT
        elif post.reduction < Reduction.FILE:
            post.reduction = Reduction(post.reduction + 1)
        else:
            return False
    return True


def _note_attention(post: Post, call: SlackCall, now: float) -> None:
    """A new message notifies the asker, who then watches it for a while: briefly, unless it has text to read."""
    is_first_text_in_time = call.has_text and not post.had_text and now <= post.noticed_until
    if call.method in (START, POST) or is_first_text_in_time:
        post.noticed_until = now + (limits.EDIT_UNNOTICED_AFTER if call.has_text else limits.FIRST_TEXT_UNNOTICED_AFTER)


def _replace_if_unnoticed(target: Target, messages: int) -> None:
    """An edit notifies nobody. So if a reply ends after its asker has looked away, its last message is posted anew."""
    post, view = target.post, target.view
    if view and view.asker and not post.is_open and 0 < post.noticed_until < post.at:
        post.noticed_until = 0
        if target.may_post and messages > post.kept:
            post.show_anew(messages - 1)


def _before_the_messages(target: Target, rendered: Rendered) -> SlackCall | None:
    post = target.post
    if not target.may_post:
        return None
    if post.preface_sent < len(rendered.preface):
        tag = recovery.metadata(post, post.preface_sent, is_preface=True)
        arguments = _arguments(post, rendered.preface[post.preface_sent], tag) | _as_new_message(post)
        return SlackCall(POST, arguments, is_preface=True)
    return _upload(target) if rendered.file_first else None


def _upload(target: Target) -> SlackCall | None:
    files = target.files() if target.may_post else ()
    return SlackCall(*step) if files and (step := uploads.next_step(target.post, files)) else None


def _start_stream(target: Target, recipient: Recipient, chunks: list[Json], streamed: Streamed) -> SlackCall | None:
    arguments: Json = {"channel": target.post.thread.channel, "chunks": chunks, **_as_new_message(target.post)}
    arguments |= {"recipient_user_id": recipient.user, "recipient_team_id": recipient.home, "task_display_mode": "plan"}
    return SlackCall(START, arguments, streamed=streamed.model_dump(), has_text=target.has_text) if chunks else None


def _continue_stream(target: Target, now: float) -> SlackCall | None:
    post, view, part = target.post, target.view, target.post.parts[0]
    where: Json = {"channel": post.thread.channel, "ts": part.ts}
    can_append = part.streamed is not None and not post.kept
    plan = stream_chunks(view, Streamed.model_validate(part.streamed)) if view and can_append else None
    chunks = {"chunks": plan[0]} if plan and plan[0] else {}
    if plan and post.is_open and now - (part.streaming_since or 0) < limits.STREAM_AGE:
        streamed = plan[1].model_dump()
        return SlackCall(APPEND, where | chunks, streamed=streamed, has_text=target.has_text) if chunks else None
    # From here on the same message is edited, which has no time limit and can take text back.
    return SlackCall(STOP, where | chunks | {"metadata": recovery.metadata(post, 0)}, has_text=target.has_text)


def _write(target: Target, number: int, message: Message, digest: str) -> SlackCall:
    post = target.post
    arguments = _arguments(post, message, recovery.metadata(post, number, digest))
    if number < len(post.parts):
        return SlackCall(UPDATE, arguments | {"ts": post.parts[number].ts}, number, digest, has_text=target.has_text)
    return SlackCall(POST, arguments | _as_new_message(post), number, digest, has_text=target.has_text)


def _as_new_message(post: Post) -> Json:
    """Where it goes and whom it comes from, neither of which an edit can change."""
    name, icon = (post.persona.name, post.persona.icon) if post.persona else ("", "")
    persona = {"username": name, "icon_url" if "/" in icon else "icon_emoji": icon}
    return {"thread_ts": post.thread.root} | {argument: value for argument, value in persona.items() if value}


def _arguments(post: Post, message: Message, metadata: Json) -> Json:
    content = {"text": message.text, "blocks": message.blocks, "metadata": metadata}
    return {"channel": post.thread.channel, **content, "parse": "none", "unfurl_links": False, "unfurl_media": False}

"""The `Publisher` port on Slack: it makes the calls that `core.slack.delivery` plans."""

from functools import partial
from itertools import islice

from threadwire.adapters.slack.fallbacks import Fallbacks
from threadwire.adapters.slack.pacer import Pacer, SharedBudget
from threadwire.adapters.slack.staging import stage
from threadwire.core.agents.files import File
from threadwire.core.base.assumptions import Assumption
from threadwire.core.base.bucket import Bucket, NotInBucket
from threadwire.core.base.ports import Json, Runtime
from threadwire.core.chat.content import ReplyView
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.ids import ThreadId, ts_order
from threadwire.core.chat.port import Chat
from threadwire.core.slack import delivery, recovery, uploads
from threadwire.core.slack.delivery import SlackCall, Target
from threadwire.core.slack.errors import (
    NOTHING_TO_UPLOAD,
    PERSONA_REFUSED,
    THREAD_GONE,
    SlackError,
    is_about_the_method,
)
from threadwire.core.slack.methods import APPEND, POST, REACT, SET_STATUS, SHARE, STAGE, START, STOP, UNREACT, UPDATE
from threadwire.core.slack.port import Slack
from threadwire.core.thread.posts import Post
from threadwire.core.thread.publisher import Need, Permit, Recipient, SessionStatus, Step, StepKind, ThreadGone

_KINDS = {
    START: StepKind.CREATE,
    POST: StepKind.CREATE,
    APPEND: StepKind.CHANGE,
    UPDATE: StepKind.CHANGE,
    STAGE: StepKind.PREPARE,
}
_STATUSES = {SessionStatus.WORKING: "processing", SessionStatus.WAITING: "suspended", SessionStatus.IDLE: "active"}
_LOOKED_THROUGH = 20_000  # messages


class SlackPublisher:
    def __init__(
        self,
        slack: Slack,
        chat: Chat,
        budget: SharedBudget,
        runtime: Runtime,
        bucket: Bucket,
        fallbacks: Fallbacks,
    ) -> None:
        self.session_status: SessionStatus | None = None
        self._bucket = bucket
        self._fallbacks = fallbacks
        self._slack = slack
        self._chat = chat
        self._runtime = runtime
        self._pacer = Pacer(budget, runtime)
        self._target: Target | None = None  # kept from step to step, since it holds the rendered messages

    @property
    def permit(self) -> Permit:
        return self._pacer.permit

    def renew_permit(self, need: Need) -> None:
        self._pacer.renew(need)

    def is_short_of_reactions(self) -> bool:
        return self._pacer.is_short_of_reactions()

    def close(self) -> None:
        self._pacer.settle()

    def next_step(
        self, post: Post, view: ReplyView | None, *, stream_to: Recipient | None = None, may_post: bool = True
    ) -> Step | None:
        target = self._target
        if not target or target.post is not post or target.view is not view:
            target = self._target = Target(post, view)
        target.recipient, target.may_post = stream_to, may_post
        if (call := delivery.next_call(target, self._runtime.now())) is None:
            return None
        kind = _KINDS.get(call.method, StepKind.OTHER)
        return Step(call.method, kind, partial(self._take, post, call), partial(self._work_around, target, call))

    def look(self, post: Post, others: set[str]) -> None:
        oldest = recovery.earliest_ts(post)
        try:
            ours = self._our_messages(post.thread, oldest)
        except SlackError as error:
            if error.code not in THREAD_GONE:
                raise
            recovery.collect_strays(post, self._our_messages(ThreadId.of(post.thread.channel, ""), oldest))
            raise ThreadGone from None
        if recovery.has_lost_a_tag(post, ours):
            self._fallbacks.note(Assumption.METADATA, "not_read_back")
        if not all(map(recovery.tag_of, ours)) and self._fallbacks.has_failed(Assumption.METADATA):
            ours = recovery.tagged_by_content(post, ours, delivery.Target(post, post.reply).rendered(), others)
        recovery.adopt(post, ours, others, self._runtime.now())

    def set_session_status(self, thread: ThreadId, status: SessionStatus) -> None:
        arguments = {"channel_id": thread.channel, "thread_ts": thread.root, "status": _STATUSES[status]}
        try:
            self._call(SET_STATUS, arguments)
        except SlackError as error:
            if is_about_the_method(error):
                self._fallbacks.note(Assumption.SESSION, error.code)
            raise
        self.session_status = status

    def add_reaction(self, channel: str, ts: str, emoji: str) -> None:
        self._call(REACT, {"channel": channel, "timestamp": ts, "name": emoji})

    def remove_reaction(self, channel: str, ts: str, emoji: str) -> None:
        self._call(UNREACT, {"channel": channel, "timestamp": ts, "name": emoji})

    def _take(self, post: Post, call: SlackCall) -> None:
        try:
            answer = self._call(call.method, call.arguments)
        except SlackError as error:
            if error.code in THREAD_GONE:
                raise ThreadGone from None
            if call.method in (STAGE, SHARE):
                raise uploads.reread(post, call.method, error) from None
            if error.code == "missing_scope" and post.persona and call.method in (START, POST):
                raise SlackError(PERSONA_REFUSED, details=str(error)) from None  # the app's own name will do
            raise
        if "metadata" in answer.get("warning", ""):  # Slack has dropped it
            self._fallbacks.note(Assumption.METADATA, "dropped")
        # Slack accepts a reply to a deleted message, and puts it at the top of the channel.
        if call.method == POST and post.thread.root and not answer["message"].get("thread_ts"):
            post.surplus.append(answer["ts"])
            post.unsure |= post.file_sent  # an upload goes astray too, and Slack does not say where
            raise ThreadGone
        delivery.succeeded(post, call, str(answer.get("ts") or answer.get("file_id", "")), self._runtime.now())

    def _work_around(self, target: Target, call: SlackCall, error: ChatError) -> None:
        if assumption := delivery.broken_assumption(call, error):
            self._fallbacks.note(assumption, error.code)
        delivery.refused(target, call, error, self._runtime.now())

    def _call(self, method: str, arguments: Json) -> Json:
        if method == STAGE:
            return {"file_id": stage(self._slack, arguments["filename"], self._read(arguments["file"]))}
        if method == STOP and self.session_status:  # or Slack would take the end of a stream for the end of the work
            arguments = arguments | {"session_status": _STATUSES[self.session_status]}
        self._pacer.spend(method)
        return self._slack.call(method, **arguments)

    def _read(self, file: File) -> bytes:
        try:
            return file.read(self._bucket)
        except NotInBucket:
            raise SlackError(NOTHING_TO_UPLOAD, details="the file is no longer kept") from None
        except Exception as error:  # the bucket's outage must cost a step, and not its runner
            raise SlackError("no_bucket") from error

    def _our_messages(self, thread: ThreadId, oldest: str) -> list[Json]:
        messages = islice(self._chat.messages(thread, oldest=oldest), _LOOKED_THROUGH)
        return sorted((message.raw for message in messages if message.is_ours), key=lambda raw: ts_order(raw["ts"]))

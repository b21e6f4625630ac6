"""Making the Slack calls that bring a thread's posts into being, in order, each once."""

from collections.abc import Callable
from itertools import islice

from threadwire.core.base import limits
from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.base.metrics import Metric
from threadwire.core.chat.errors import ChatError, Remedy
from threadwire.core.slack import delivery
from threadwire.core.slack.delivery import POST, START, UPLOAD, SlackCall, Target, Undeliverable
from threadwire.core.slack.errors import SlackError
from threadwire.core.thread.posts import Post
from threadwire.core.turn import outbox
from threadwire.core.turn.state import ThreadState
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.pacer import Pacer

_LOOKED_THROUGH = 20_000


class Courier:
    def __init__(self, services: Services, state: ThreadState, pacer: Pacer, guard: Callable[[], None]) -> None:
        self._services = services
        self._state = state
        self._pacer = pacer
        self._guard = guard  # stores what must be on record first, and makes sure of the lease
        self._target: Target | None = None
        self._looked_at: dict[str, float] = {}

    def deliver_next(self) -> bool:
        """One step for the first closed post that is due. False if there is none."""
        state = self._state
        if outbox.merge_notes(state):  # all of them first, so that Slack is sent only the latest
            return True
        if not (post := outbox.next_due(state)):
            return False
        if post.is_too_old(state.now):
            self._abandon(post, "expired")
            return True
        if post.delivered and post.retry_at:
            post.unsure, post.retry_at = True, 0
        if not self._target or self._target.post is not post or self._target.view is not post.reply:
            self._target = Target(post, post.reply)
        try:
            if self.advance(self._target) is None:
                self._finish(post)
        except Undeliverable as refusal:
            self._abandon(post, str(refusal))
        except ChatError as error:
            outbox.postpone(state, post, error)
            self._services.telemetry.count(Metric.OUTBOX_AGE, state.now - post.at)
        return True

    def advance(self, target: Target) -> str | None:
        """Make one call, and name it; None if Slack shows all of `target`. Raises a `SlackError` that may pass."""
        post = target.post
        if post.unsure:
            self._look(post)
            return "look"
        if post.delivered and not post.parts:  # somebody deleted it
            return None
        if (call := self._next_call(target)) is None:
            return None
        self._guard()
        try:
            ts = self._call(call)
        except SlackError as error:
            self._failed(target, call, error)
        else:
            delivery.succeeded(post, call, ts, self._services.runtime.now())
            self._succeeded(target, call)
        return call.method

    def _next_call(self, target: Target) -> SlackCall | None:
        """Rendering does no I/O, so a fault in it would come again for ever, and hold up the whole thread."""
        post = target.post
        try:
            return delivery.next_call(target, self._state.now)
        except Exception as error:
            self._services.telemetry.log("post_not_rendered", error=error, thread=post.thread, post=post.id)
            if post.is_open or post.is_given_up:
                raise Undeliverable("not_rendered") from None
            post.give_up()
            return self._next_call(target)

    def _call(self, call: SlackCall) -> str:
        if call.method == UPLOAD:
            self._services.slack.upload(**call.arguments)
            return ""
        self._pacer.spend(call.method)
        return str(self._services.slack.call(call.method, **call.arguments).get("ts", ""))

    def _succeeded(self, target: Target, call: SlackCall) -> None:
        post, services = target.post, self._services
        is_first_text = bool(target.view and target.view.text) and not post.had_text
        post.had_text |= is_first_text
        post.failures = 0
        if is_first_text and post.id.endswith(".0"):
            services.telemetry.count(Metric.FIRST_TEXT, (services.runtime.now() - float(post.after_ts)) * 1000)
        if is_first_text or call.method in (START, POST) or not post.is_open:
            self._state.save(post, urgent=False)

    def _failed(self, target: Target, call: SlackCall, error: SlackError) -> None:
        post, now = target.post, self._services.runtime.now()
        self._note(error, call.method, post)
        if error.remedy is Remedy.LOOK_FIRST:
            post.unsure, post.doubt_until = True, max(post.doubt_until, now + limits.REPAIR_AFTER)
        self._state.save(post, urgent=False)
        if error.passing and (call.method, error.code) != (UPLOAD, "missing_scope"):
            raise error
        delivery.refused(target, call, error, now)

    def _look(self, post: Post) -> None:
        state, directory = self._state, self._services.chat
        self._guard()
        started = self._services.runtime.now()
        try:
            messages = islice(directory.messages(post.thread, oldest=outbox.earliest_ts(post)), _LOOKED_THROUGH)
            ours = sorted((message.raw for message in messages if message.is_ours), key=lambda m: m["ts"])
        except ChatError as error:
            self._note(error, "conversations.replies", post)
            if error.passing:
                raise
            raise Undeliverable(error.code) from None
        delivery.adopt(post, ours, outbox.others_messages(state, post), self._services.runtime.now())
        post.unsure, self._looked_at[post.id] = False, started
        state.save(post, urgent=False)

    def _finish(self, post: Post) -> None:
        if not post.delivered:
            self._announce(post)
            self._services.telemetry.correlate(post.correlation_id)
            self._services.telemetry.log("post_delivered", thread=post.thread, post=post.id, parts=len(post.parts))
            if post.is_given_up:
                self._record_loss(post, "replaced_by_notice")
        outbox.delivered(self._state, post, self._looked_at.get(post.id, 0))
        self._target = None

    def _abandon(self, post: Post, reason: str) -> None:
        if not post.delivered:
            self._announce(post)
            self._record_loss(post, reason)
        self._state.remove(post)

    def _record_loss(self, post: Post, reason: str) -> None:
        self._state.audit("post_abandoned", reason, post=post.id)
        self._services.telemetry.count(Metric.POSTS_ABANDONED)

    def _announce(self, post: Post) -> None:
        if post.announce is not None:
            channel = post.thread.channel
            payload = post.announce | {"channel": channel, "ts": post.parts[0].ts if post.parts else ""}
            message = QueuedEvent(Source.POSTED, payload, post.correlation_id, self._services.runtime.now()).dumps()
            self._services.queues.send("intake", message, f"{channel}/bots")

    def _note(self, error: ChatError, method: str, post: Post) -> None:
        self._services.telemetry.log("slack_call_failed", error=error, method=method, thread=post.thread, post=post.id)
        if error.code == "ratelimited":
            self._services.telemetry.count(Metric.SLACK_THROTTLES)

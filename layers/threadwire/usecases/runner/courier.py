"""Taking the steps that bring a thread's posts into being, in order, each once."""

from collections.abc import Callable

from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.base.metrics import Metric
from threadwire.core.chat.content import ReplyView
from threadwire.core.chat.errors import ChatError
from threadwire.core.thread.posts import Post, Stage
from threadwire.core.thread.publisher import Publisher, Recipient, Step, StepKind, ThreadGone, Undeliverable
from threadwire.core.turn import outbox
from threadwire.core.turn.state import ThreadState
from threadwire.usecases.base.services import Services


class Courier:
    def __init__(self, services: Services, state: ThreadState, publisher: Publisher, guard: Callable[[], None]) -> None:
        self._services = services
        self._state = state
        self._publisher = publisher
        self._guard = guard  # stores what must be on record first, and makes sure of the lease
        self._looked_at: dict[str, float] = {}

    def deliver_next(self) -> bool:
        """One step for the first closed post that is due. False if there is none."""
        state = self._state
        if outbox.merge_notes(state):  # all of them first, so that the chat is sent only the latest
            return True
        if not (post := outbox.next_due(state)):
            return False
        if post.is_too_old(state.now):
            self._abandon(post, "expired")
            return True
        if post.stage is Stage.WATCHED and post.retry_at:
            post.unsure, post.retry_at = True, 0
        try:
            if self.advance(post, post.reply) is None:
                self._finish(post)
        except Undeliverable as refusal:
            self._abandon(post, str(refusal))
        except ChatError as error:
            outbox.postpone(state, post, error)
            self._services.telemetry.count(Metric.OUTBOX_AGE, state.now - post.at)
        return True

    def advance(self, post: Post, view: ReplyView | None, stream_to: Recipient | None = None) -> StepKind | None:
        """Take one step, and say of what kind; None if the chat shows all of the post.

        Raises `Undeliverable`, or a `ChatError` that is worth waiting out.
        """
        try:
            if post.unsure:
                self._look(post)
                return StepKind.OTHER
            if post.stage is Stage.WATCHED and not post.parts and not post.surplus:  # somebody deleted it
                return None
            if (step := self._next_step(post, view, stream_to)) is None:
                return None
            self._take(step, post, view)
            return step.kind
        except ThreadGone:
            self._state.save(post)
            self._state.thread_is_gone()
            return StepKind.OTHER

    def _next_step(self, post: Post, view: ReplyView | None, stream_to: Recipient | None) -> Step | None:
        """Rendering does no I/O, so a fault in it would come again for ever, and hold up the whole thread."""
        try:
            return self._publisher.next_step(post, view, stream_to=stream_to, may_post=not self._state.is_gone)
        except Exception as error:
            self._services.telemetry.log("post_not_rendered", error=error, thread=post.thread, post=post.id)
            if post.is_open or post.is_given_up:
                raise Undeliverable("not_rendered") from None
            post.give_up()
            return self._next_step(post, view, stream_to)

    def _take(self, step: Step, post: Post, view: ReplyView | None) -> None:
        self._guard()
        try:
            step.take()
        except ChatError as error:
            self._failed(post, step.name, error)
            step.work_around(error)
            return
        is_first_text = bool(view and view.text) and not post.had_text
        post.had_text |= is_first_text
        post.failures, post.refused_since = 0, None
        if is_first_text and post.id.endswith(".0"):
            waited = self._services.runtime.now() - float(post.after_ts)
            self._services.telemetry.count(Metric.FIRST_TEXT, waited * 1000)
        if is_first_text or step.kind is StepKind.CREATE or not post.is_open:
            self._state.save(post, urgent=step.kind is StepKind.PREPARE)

    def _look(self, post: Post) -> None:
        self._guard()
        started = self._services.runtime.now()
        try:
            self._publisher.look(post, outbox.others_messages(self._state, post))
        except ChatError as error:
            self._failed(post, "look", error)
            raise Undeliverable(error.code) from None
        except ThreadGone:
            post.unsure, self._looked_at[post.id] = False, started
            raise
        post.unsure, self._looked_at[post.id] = False, started
        self._state.save(post, urgent=False)

    def _failed(self, post: Post, name: str, error: ChatError) -> None:
        """Raises the error again if it is worth waiting out."""
        telemetry = self._services.telemetry
        telemetry.log("slack_call_failed", error=error, method=name, thread=post.thread, post=post.id)
        if error.retry_after:
            telemetry.count(Metric.SLACK_THROTTLES)
        is_worth_waiting = outbox.note_failure(post, error, self._services.runtime.now())
        self._state.save(post, urgent=False)
        if is_worth_waiting:
            raise error

    def _finish(self, post: Post) -> None:
        if post.stage is Stage.PENDING:
            self._announce(post)
            self._services.telemetry.correlate(post.correlation_id)
            self._services.telemetry.log("post_delivered", thread=post.thread, post=post.id, parts=len(post.parts))
            if self._state.is_gone and not post.parts:
                self._state.audit("post_abandoned", "thread_gone", post=post.id)  # nobody waits for it, so no alarm
            elif post.is_given_up:
                self._record_loss(post, "replaced_by_notice")
        outbox.delivered(self._state, post, self._looked_at.get(post.id, 0))

    def _abandon(self, post: Post, reason: str) -> None:
        if post.stage is Stage.PENDING:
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

"""Showing a reply while its turn writes it, as often as the runner's permit allows.

Whatever is skipped or fails here is made good when the reply is closed and delivered.
"""

from threadwire.core.base import limits
from threadwire.core.chat.content import ReplyView
from threadwire.core.chat.errors import ChatError
from threadwire.core.thread.posts import Post
from threadwire.core.thread.publisher import LiveMode, Need, Publisher, Recipient, StepKind, Undeliverable
from threadwire.core.turn import replies
from threadwire.core.turn.state import ThreadState
from threadwire.usecases.runner.courier import Courier

_ASK_AGAIN_AFTER = 5
_SHORTEST_INTERVAL = 0.3
_OPENING_BYTES = 100
_EAGERNESS = 0.6  # most replies end long before their permit does, so early writes come sooner than an even pace


class LiveReply:
    def __init__(self, state: ThreadState, courier: Courier, publisher: Publisher) -> None:
        self._state = state
        self._courier = courier
        self._publisher = publisher
        self._asked_for = ""  # the post for which a permit was last asked
        self._asked_at = 0.0
        self._shown: ReplyView | None = None
        self._write_at = 0.0
        self._held_until = 0.0  # by an error
        self._cannot_stream = False

    def need(self) -> Need:
        post = self._state.open_reply
        if not post:
            return Need()
        mode = LiveMode.REPLACE if self._is_to_be_replaced(post) else self._mode(post)
        return Need(mode, is_live=bool(post.parts), channel=post.thread.channel)

    def replace_if_closed(self) -> None:
        """A reply whose permit has no closing edit gets a new message in its place."""
        for post in self._state.posts:
            if post.is_pending and self._is_to_be_replaced(post):
                self._asked_for = ""
                if not (post.kept or post.unsure):
                    post.show_anew(0)
                    self._state.save(post, urgent=False)

    def wants_permit(self) -> bool:
        state, permit, post = self._state, self._publisher.permit, self._state.open_reply
        if not post or state.is_resting or (mode := self._mode(post)) is LiveMode.FINAL:
            return False
        if self._asked_for != post.id or (permit.mode, mode) == (LiveMode.STREAM, LiveMode.EDIT):
            return True
        is_spent = (permit.writes <= 0 and not self._is_to_be_replaced(post)) or state.now >= permit.until
        return is_spent and state.now - self._asked_at >= _ASK_AGAIN_AFTER

    def asked(self) -> None:
        post = self._state.open_reply
        if post and self._asked_for != post.id:
            self._asked_for, self._shown, self._write_at, self._held_until = post.id, None, 0, 0
        self._asked_at = self._state.now

    def next_time(self) -> float | None:
        """When there may next be something to write, if no event comes."""
        state = self._state
        if not state.open_reply:
            return None
        times = (self._write_at, self._held_until, state.heard_at + limits.WORKING_AFTER)
        return min((at for at in times if at > state.now), default=None)

    def write(self) -> bool:
        """One call, if one is wanted and allowed now."""
        state, post = self._state, self._state.open_reply
        if not post or state.now < self._held_until or not (view := self._view_to_show(post)):
            return False
        if self._mode(post) is not LiveMode.STREAM:
            post.end_stream()
        if view == self._shown and not (post.is_streaming and state.is_resting):
            return False
        may_stream = self._publisher.permit.mode is self._mode(post) is LiveMode.STREAM
        try:
            kind = self._courier.advance(post, view, self._recipient() if may_stream else None)
        except Undeliverable:
            self._held_until = float("inf")  # the closed reply gets its own try
            return True
        except ChatError as error:
            self._held_until = state.now + (error.retry_after or limits.POST_BACKOFF_FIRST)
            self._cannot_stream |= not post.parts
            return True
        self._wrote(post, view, kind)
        return kind is not None

    def _view_to_show(self, post: Post) -> ReplyView | None:
        """None if it is not the time. A sign that Stop was heard, and the last view before a rest, wait for no pace."""
        state, output = self._state, self._state.output
        text_bytes = output.text_bytes or output.passage.length + output.draft.length
        has_text = text_bytes > 0
        if post.had_text and not has_text:  # the text died with an earlier runner, and an edit would wipe it
            return None
        is_final = self._mode(post) is LiveMode.FINAL
        if stopping := replies.stopping(state):
            return ReplyView(ref=state.turn.reply_ref, stopping=stopping) if is_final else replies.live_view(state)
        is_due = state.now >= self._write_at or (has_text and not post.had_text)
        permit = self._publisher.permit
        # With no write to follow it, a first message waits until it has something to say.
        is_opening = permit.mode is not LiveMode.FINAL and not post.parts and text_bytes >= _OPENING_BYTES
        if is_final or not (state.is_resting or (is_due and (permit.writes > 0 or is_opening))):
            return None
        return replies.live_view(state)

    def _is_to_be_replaced(self, post: Post) -> bool:
        return self._publisher.permit.mode is LiveMode.REPLACE and post.id == self._asked_for and bool(post.parts)

    def _wrote(self, post: Post, view: ReplyView, kind: StepKind | None) -> None:
        permit, now = self._publisher.permit, self._state.now
        self._cannot_stream |= kind is StepKind.CREATE and not post.parts
        if kind is None:
            self._shown = view
            if post.had_text:  # past the last message, each token would cost a rendering that changes nothing
                self._write_at = now + _SHORTEST_INTERVAL
        elif kind is StepKind.CHANGE:
            permit.writes -= 1
        if kind in (StepKind.CREATE, StepKind.CHANGE) and post.parts:
            self._write_at = now + max(_SHORTEST_INTERVAL, _EAGERNESS * (permit.until - now) / max(permit.writes, 1))
            if self._state.is_resting:  # the next runner must know that there is nothing to write
                self._state.save(post, urgent=False)

    def _mode(self, post: Post) -> LiveMode:
        """Only its recipient sees a stream grow, so a thread with anyone else in it gets edits."""
        state = self._state
        if not state.route or state.binding.spec.chat.output == "final":
            return LiveMode.FINAL
        is_private = state.head.opened_by == "person" and len(state.head.people) == 1 and state.turn.source == "person"
        could_stream = post.is_streaming if post.parts else not self._cannot_stream
        # A stream dies after five minutes, and no runner stays with a turn that rests.
        return LiveMode.STREAM if is_private and could_stream and not state.is_resting else LiveMode.EDIT

    def _recipient(self) -> Recipient | None:
        return next((Recipient(ask.author, ask.team) for ask in self._state.turn_asks), None)

"""Showing a reply while its turn writes it, as often as the runner's permit allows. All of this can be dropped."""

from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.chat.content import ReplyView
from threadwire.core.slack.delivery import APPEND, POST, START, UPDATE, Target, Undeliverable
from threadwire.core.slack.errors import SlackError
from threadwire.core.slack.pacing import Mode, Need
from threadwire.core.thread.posts import Post
from threadwire.core.turn import replies
from threadwire.core.turn.state import ThreadState
from threadwire.usecases.runner.courier import Courier
from threadwire.usecases.runner.pacer import Pacer

_ASK_AGAIN_AFTER = 5
_SHORTEST_INTERVAL = 0.3
_EAGERNESS = 0.6  # most replies end long before their permit does, so early writes come sooner than an even pace


class LiveReply:
    def __init__(self, state: ThreadState, courier: Courier, pacer: Pacer) -> None:
        self._state = state
        self._courier = courier
        self._pacer = pacer
        self._asked_for = ""
        self._asked_at = 0.0
        self._shown: ReplyView | None = None
        self._write_at = 0.0
        self._held_until = 0.0  # by Slack
        self._cannot_stream = False

    def need(self) -> Need:
        post = self._state.open_reply
        return Need(self._mode(post), is_live=bool(post.parts)) if post else Need()

    def wants_permit(self) -> bool:
        state, permit, post = self._state, self._pacer.permit, self._state.open_reply
        if not post or (mode := self._mode(post)) == "final":
            return False
        if self._asked_for != post.id or (permit.mode, mode) == ("stream", "edit"):
            return True
        is_spent = permit.writes <= 0 or state.now >= permit.until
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
        """One call to Slack, if one is wanted and allowed now."""
        state, permit, post = self._state, self._pacer.permit, self._state.open_reply
        if not post or self._mode(post) == "final" or permit.writes <= 0 or state.now < self._held_until:
            return False
        has_text = bool(state.output.text_bytes or state.output.passage.length or state.output.draft.length)
        if (state.now < self._write_at and (post.had_text or not has_text)) or (post.had_text and not has_text):
            return False
        view = replies.live_view(state)
        if view == self._shown:
            return False
        if post.parts and self._mode(post) == "edit":
            post.parts[0].streamed = None  # which ends a stream
        target = Target(post, view, self._recipient() if permit.mode == "stream" else None)
        try:
            method = self._courier.advance(target)
        except Undeliverable:
            self._held_until = float("inf")  # the closed reply gets its own try
            return True
        except SlackError as error:
            self._held_until = state.now + (error.retry_after or limits.POST_BACKOFF_FIRST)
            self._cannot_stream |= not post.parts
            return True
        self._wrote(post, view, method)
        return method is not None

    def _wrote(self, post: Post, view: ReplyView, method: str | None) -> None:
        permit, now = self._pacer.permit, self._state.now
        self._cannot_stream |= method == START and not post.parts
        if method is None:
            self._shown = view
            if post.had_text:  # past the last message, each token would cost a rendering that changes nothing
                self._write_at = now + _SHORTEST_INTERVAL
        elif method in (APPEND, UPDATE):
            permit.writes -= 1
        if method in (APPEND, UPDATE, START, POST) and post.parts:
            self._write_at = now + max(_SHORTEST_INTERVAL, _EAGERNESS * (permit.until - now) / max(permit.writes, 1))

    def _mode(self, post: Post) -> Mode:
        """Only its recipient sees a stream grow, so a thread with anyone else in it gets edits."""
        state = self._state
        if not state.route or state.binding.spec.chat.output == "final":
            return "final"
        is_private = state.head.opened_by == "person" and len(state.head.people) == 1 and state.turn.source == "person"
        could_stream = post.parts[0].streaming_since is not None if post.parts else not self._cannot_stream
        return "stream" if is_private and could_stream else "edit"

    def _recipient(self) -> Json:
        ask = self._state.turn_asks[0]
        return {"recipient_user_id": ask.author, "recipient_team_id": ask.team}

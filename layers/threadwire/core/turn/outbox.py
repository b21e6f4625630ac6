"""Which of a thread's closed posts is next, and what becomes of one that was delivered or could not be."""

from threadwire.core.base import limits
from threadwire.core.base.waits import backoff
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.ids import ts_order
from threadwire.core.thread.posts import Part, Post
from threadwire.core.turn.state import ThreadState

_CLOCK_DIFFERENCE = 5 * limits.MINUTE  # between ours and Slack's, at the most that a signature allows


def next_due(state: ThreadState) -> Post | None:
    return next((post for post in _candidates(state) if post.retry_at <= state.now), None)


def next_time(state: ThreadState) -> float | None:
    return min((max(post.retry_at, state.now) for post in _candidates(state)), default=None)


def _candidates(state: ThreadState) -> list[Post]:
    """A post that waits holds up those after it. One that is only being checked again holds up nothing."""
    posts = state.posts
    return [post for post in posts if post.is_pending][:1] + [post for post in posts if post.delivered]


def merge_notes(state: ThreadState) -> bool:
    """Posts with the same note are one message, which shows the latest of them. False if there were no two."""
    first: dict[str, Post] = {}
    for post in state.posts:
        if not post.note or post.is_open:
            continue
        if earlier := first.get(post.note):
            merged = earlier.model_copy(
                update={"content": post.content, "message": post.message, "reply": post.reply, "plainness": 0}
            )
            merged.announce = post.announce if earlier.delivered else earlier.announce or post.announce
            merged.delivered, merged.retry_at = False, 0 if earlier.delivered else earlier.retry_at
            first[post.note] = merged
            state.save(merged)
            state.remove(post)
            return True  # one a step keeps the transaction small
        first[post.note] = post
        if not post.parts and not post.replaced and post.note in state.session.notes:
            post.parts = [Part(ts=state.session.notes[post.note])]
    return False


def delivered(state: ThreadState, post: Post, looked_at: float) -> None:
    notes = state.session.notes
    if post.note and post.parts and notes.get(post.note) != post.parts[0].ts:
        notes[post.note] = post.parts[0].ts
        state.session.notes = dict(list(notes.items())[-limits.NOTES_PER_THREAD :])
        state.save(state.session, urgent=False)
    if looked_at >= post.doubt_until:
        state.remove(post, urgent=False)
        return
    last_look = max(post.doubt_until, state.now)
    post.retry_at = last_look if post.delivered else min(last_look, state.now + limits.REPAIR_AFTER)
    post.delivered = True
    state.save(post, urgent=False)


def postpone(state: ThreadState, post: Post, error: ChatError) -> None:
    post.failures += 1
    wait = error.retry_after or backoff(post.failures, limits.POST_BACKOFF_FIRST, limits.POST_BACKOFF_MAX)
    post.retry_at = state.now + wait
    state.save(post, urgent=False)


def distrust(state: ThreadState) -> None:
    """A runner that had lost the thread may just have written to Slack, so every post is looked at again."""
    for post in state.posts:
        post.unsure = True
        post.retry_at = 0 if post.delivered else post.retry_at
        state.save(post, urgent=False)


def earliest_ts(post: Post) -> str:
    """No message of the post is older than this."""
    start = post.after_ts or f"{max(post.at - _CLOCK_DIFFERENCE, 0):.6f}"
    return min([start, *(part.ts for part in post.parts)], key=ts_order)


def others_messages(state: ThreadState, post: Post) -> set[str]:
    others = [other for other in state.posts if other is not post]
    return {ts for other in others for ts in [*other.surplus, *(part.ts for part in other.parts)]}

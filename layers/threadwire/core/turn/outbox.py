"""Which of a thread's closed posts is next, and what becomes of one that was delivered or could not be."""

from threadwire.core.base import limits
from threadwire.core.base.waits import backoff
from threadwire.core.chat.errors import ChatError, Remedy
from threadwire.core.thread.posts import Part, Plainness, Post, Reduction, Stage
from threadwire.core.turn.state import ThreadState

# How long an error that may never pass is waited out.
_PATIENCE = {Remedy.WAIT_FOR_ACCESS: limits.CHANNEL_CLOSED_TIME, Remedy.UNKNOWN: limits.UNKNOWN_ERROR_TIME}


def next_due(state: ThreadState) -> Post | None:
    return next((post for post in _candidates(state) if post.retry_at <= state.now), None)


def next_time(state: ThreadState) -> float | None:
    return min((max(post.retry_at, state.now) for post in _candidates(state)), default=None)


def _candidates(state: ThreadState) -> list[Post]:
    """A post that waits holds up those after it. One that is only being checked again holds up nothing."""
    posts = state.posts
    return [post for post in posts if post.is_pending][:1] + [post for post in posts if post.stage is Stage.WATCHED]


def merge_notes(state: ThreadState) -> bool:
    """Posts with the same note are one message, which shows the latest of them. False if there were no two."""
    first: dict[str, Post] = {}
    for post in state.posts:
        if not post.note or post.is_open:
            continue
        if earlier := first.get(post.note):
            merged = first[post.note] = _merged(earlier, post)
            state.save(merged)
            state.remove(post)
            return True  # one a step keeps the transaction small
        first[post.note] = post
        if not post.parts and not post.replaced and post.note in state.session.notes:
            post.parts = [Part(ts=state.session.notes[post.note])]
    return False


def _merged(earlier: Post, later: Post) -> Post:
    """The earlier post's messages, with the later post's content."""
    merged = earlier.model_copy(update={"content": later.content, "message": later.message, "reply": later.reply})
    merged.plainness, merged.reduction = Plainness.FORMATTED, Reduction.NONE
    own = {part.ts for part in earlier.parts}
    merged.surplus = [*earlier.surplus, *later.surplus, *(part.ts for part in later.parts if part.ts not in own)]
    if earlier.stage is Stage.WATCHED:
        merged.announce, merged.retry_at = later.announce, 0
    else:
        merged.announce = earlier.announce or later.announce
    merged.move_to(Stage.PENDING)
    return merged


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
    post.retry_at = last_look if post.stage is Stage.WATCHED else min(last_look, state.now + limits.REPAIR_AFTER)
    post.move_to(Stage.WATCHED)
    state.save(post, urgent=False)


def note_failure(post: Post, error: ChatError, now: float) -> bool:
    """Whether the same call is worth trying again later."""
    if error.remedy in (Remedy.LOOK_FIRST, Remedy.UNKNOWN):
        post.unsure, post.doubt_until = True, max(post.doubt_until, now + limits.REPAIR_AFTER)
    if error.remedy not in _PATIENCE:
        return error.passing
    post.refused_since = post.refused_since or now
    return now - post.refused_since < _PATIENCE[error.remedy]


def postpone(state: ThreadState, post: Post, error: ChatError) -> None:
    post.failures += 1
    wait = error.retry_after or backoff(post.failures, limits.POST_BACKOFF_FIRST, limits.POST_BACKOFF_MAX)
    post.retry_at = state.now + wait
    state.save(post, urgent=False)


def distrust(state: ThreadState) -> None:
    """A runner that had lost the thread may just have written to Slack, so every post is looked at again."""
    for post in state.posts:
        post.unsure = True
        post.retry_at = 0 if post.stage is Stage.WATCHED else post.retry_at
        state.save(post, urgent=False)


def others_messages(state: ThreadState, post: Post) -> set[str]:
    others = [other for other in state.posts if other is not post]
    return {ts for other in others for ts in [*other.surplus, *(part.ts for part in other.parts)]}

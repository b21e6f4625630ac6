"""The parts of `threadwire selftest` that work on a deployment's tables and queues, or inside its function."""

from collections.abc import Callable

from threadwire.core.base import limits
from threadwire.core.base.assumptions import FALLBACKS, AlarmArrival, Assumption, Fallback, Outcome, Trial
from threadwire.core.base.ports import Json, Queues, Runtime, Store
from threadwire.core.base.records import Save
from threadwire.core.chat.content import Notice
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.ids import ThreadId
from threadwire.core.chat.selftest import ChatSelfTest
from threadwire.core.thread.head import Head
from threadwire.core.thread.posts import Post
from threadwire.core.thread.wake_up import WakeUp

_START_TIME = limits.MINUTE  # for a function that is cold, and for EventBridge
_POLL = 0.5


def answer(chat: ChatSelfTest, event: Json) -> Json:
    """One step, in the function, which has the deployed token, role and network."""
    try:
        match event["step"]:
            case "begin":
                return {"thread": chat.begin(event["channel"])}
            case "end":
                chat.end(ThreadId(event["thread"]))
                return {}
            case check:
                return chat.try_out(Assumption(check), ThreadId(event["thread"]))._asdict()
    except ChatError as error:
        return {"error": error.code}


def try_take_over(store: Store, queues: Queues, runtime: Runtime, thread: ThreadId) -> Trial:
    """Give the thread a post, and wake it with a drill: the first runner takes the lease and walks away.

    Its wake-up must come back as soon as that runner asked, and not only after the queue's own quarter of an hour.
    """
    now = runtime.now()
    post = Post(thread=thread, id="selftest", at=now, content=Notice(sentence="A second runner took this over."))
    head = Head(thread=thread, rows=1, arrivals=1)
    head.keep_for(limits.HOUR, now)
    store.commit(Save(head, overwrite=True), Save(post, overwrite=True))
    queues.send("turns", WakeUp(thread, is_drill=True).dumps(), head.group)

    def stored() -> Head:
        return store.get(Head, head.key()) or head

    def is_posted() -> bool:
        found = store.get(Post, post.key())
        return found is None or not found.is_pending

    if not _wait_for(runtime, _START_TIME, lambda: stored().epoch):
        return Trial(Outcome.UNKNOWN, "no_runner_started")
    # The sweep would begin a new generation. Its take-over is the fallback, and not what is being tried.
    _wait_for(runtime, limits.OVERDUE_AFTER, lambda: stored().doubt_epoch)
    if not (after := stored()).doubt_epoch or after.generation:
        return Trial(Outcome.FAILED, "wake_up_stayed_hidden")
    return Trial(Outcome.HELD) if _wait_for(runtime, _START_TIME, is_posted) else Trial(Outcome.FAILED, "not_posted")


def await_alarm(store: Store, runtime: Runtime, name: str) -> Trial:
    has_arrived = _wait_for(runtime, _START_TIME, lambda: store.erase(AlarmArrival.key_of(name)))
    return Trial(Outcome.HELD) if has_arrived else Trial(Outcome.FAILED, "no_event")


def record(store: Store, assumption: Assumption, trial: Trial, now: float) -> None:
    """For `threadwire doctor`. A check that holds clears the note of an earlier failure."""
    if trial.outcome is Outcome.FAILED:
        store.commit(Save(Fallback(assumption=assumption, code=trial.code, at=now), overwrite=True))
    elif trial.outcome is Outcome.HELD:
        store.erase(Fallback.key_of(assumption))


def fallbacks(store: Store, now: float) -> list[Fallback]:
    return [fallback for fallback in store.query([Fallback], FALLBACKS) if fallback.expires_at() > now]


def _wait_for(runtime: Runtime, seconds: float, condition: Callable[[], object]) -> bool:
    until = runtime.now() + seconds
    while not condition():
        if runtime.now() >= until:
            return False
        runtime.sleep(_POLL)
    return True

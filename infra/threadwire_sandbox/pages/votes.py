"""The votes that Threadwire has recorded for a thread's answers, for the page to mark and count."""

from collections.abc import Iterable

from threadwire.core.base.ports import Json
from threadwire.core.base.records import Key
from threadwire.core.chat.ids import ThreadId
from threadwire.core.triggers.records import Vote
from threadwire_sandbox.running import Running


def recorded(sandbox: Running, channel: str, ts: str, people: Iterable[str]) -> list[Json]:
    """A vote's `answer` is the end of the value of that answer's buttons."""
    prefixes = (Key("state", Vote.partition(person), f"{ThreadId.of(channel, ts)}/") for person in people)
    return [
        {"person": vote.person, "answer": vote.answer, "useful": vote.useful}
        for prefix in prefixes
        for vote in sandbox.store.query([Vote], prefix)
    ]

"""Keeping a request within a budget: clear older tool results first, then leave out the oldest exchanges.

A provider caches a request by its prefix, and every move of the cut changes that prefix. So the cut stays where it
was for as long as the request fits, and when it must move it goes far enough to leave room for some turns.
"""

from collections.abc import Iterator
from itertools import accumulate, islice, takewhile
from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.estimate import tokens
from threadwire.core.hosted.messages import History, Message

NOT_SHOWN = Message("user", "[Earlier turns of this conversation are not shown. Ask again rather than guess.]")
_NOT_SHOWN_TOKENS = tokens(NOT_SHOWN.text)
ROOM_LEFT = 4  # a move frees one part in this many of the budget


class Cut(NamedTuple):
    """Exchanges before `dropped` are left out, and those before `cleared` are without their tool results."""

    dropped: int = 0
    cleared: int = 0


WHOLE = Cut()


def choose_cut(
    history: History, fixed: int, budget: int, kept_whole: int, previous: Cut = WHOLE, *, must_free_room: bool = False
) -> Cut:
    """`fixed` is the size of what is never trimmed. The request may still be over, if nothing more may go.

    With `must_free_room` the cache is lost already, so a cut that only just fits is moved now, and not a turn later.
    """
    room = budget - fixed
    goal = room - budget // ROOM_LEFT
    for cut in (WHOLE, previous):
        if _fits(history, cut, goal if must_free_room else room):
            return cut
    all_cleared = Cut(previous.dropped, max(*previous, history.current - kept_whole))
    if _fits(history, all_cleared, room):
        return _clear(history, previous, all_cleared.cleared, goal)
    return _leave_out(history, all_cleared, goal)


def _clear(history: History, cut: Cut, most: int, goal: int) -> Cut:
    size, cleared = _note_size(cut) + sum(_sizes(history, cut)), max(cut)
    while size > goal and cleared < most:
        size -= history.exchange(cleared).saving
        cleared += 1
    return Cut(cut.dropped, cleared)


def _leave_out(history: History, cut: Cut, goal: int) -> Cut:
    fitting = takewhile(lambda size: size <= goal - _NOT_SHOWN_TOKENS, accumulate(_sizes(history, cut)))
    kept = max(sum(1 for _ in fitting), limits.EXCHANGES_KEPT + 1)
    # What may be left out can be shorter than the note that says so.
    savings = accumulate(islice(_sizes(history, cut), kept, None))
    pays = any(saving > _NOT_SHOWN_TOKENS - _note_size(cut) for saving in savings)
    return Cut(history.current + 1 - kept, cut.cleared) if pays else cut


def _fits(history: History, cut: Cut, room: int) -> bool:
    room -= _note_size(cut)
    return all(size <= room for size in accumulate(_sizes(history, cut)))


def _sizes(history: History, cut: Cut) -> Iterator[int]:
    """Of each exchange that is shown, newest first, so that no question needs to read the whole transcript."""
    for number in range(history.current, cut.dropped - 1, -1):
        exchange = history.exchange(number)
        yield exchange.tokens - exchange.saving if number < cut.cleared else exchange.tokens


def _note_size(cut: Cut) -> int:
    return _NOT_SHOWN_TOKENS if cut.dropped else 0


def trimmed(history: History, cut: Cut) -> list[Message]:
    """The copy that is sent."""
    messages = [NOT_SHOWN] if cut.dropped else []
    for number in range(*cut):
        messages += history.exchange(number).cleared()
    return messages + history.messages[history.start_of(max(cut)) :]


def results_cleared(history: History, cut: Cut) -> int:
    return sum(len(history.exchange(number).clearable) for number in range(*cut))


def latest(history: History, count: int) -> list[Message]:
    """At most `count` messages, for a flow: always the person's latest, and no result without its call."""
    messages, theirs = history.messages, history.start_of(history.current)
    if len(messages) <= count:
        return list(messages)
    if theirs < len(messages) - count:
        return [NOT_SHOWN, messages[theirs], *_from_a_whole_step(messages[1 - count :])]
    return [NOT_SHOWN, *_from_a_whole_step(messages[-count:])]


def _from_a_whole_step(messages: list[Message]) -> list[Message]:
    start = next((index for index, message in enumerate(messages) if message.role != "tool"), len(messages))
    return messages[start:]

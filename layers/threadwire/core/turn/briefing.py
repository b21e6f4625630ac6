"""What an agent is sent for a turn: who asks, what it has missed of the thread, and their words."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from threadwire.core.agents.files import label
from threadwire.core.agents.messages import Actor, Remark, Request
from threadwire.core.base import limits
from threadwire.core.base.estimate import tokens
from threadwire.core.base.untrusted import entries_that_fit, untrusted_block
from threadwire.core.chat import sentences
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.messages import Attachment, ChatMessage
from threadwire.core.thread.head import Head
from threadwire.core.thread.rows import Ask
from threadwire.core.turn.background import Background
from threadwire.core.turn.session import Briefed, Session

_AUTHOR_LINE = re.compile(r"\[(?=\W{0,8}slack\W{0,8}:)", re.IGNORECASE)
_REPLIES = "earlier replies in this Slack thread"
_FILES_NAMED = 10
_ONLY_A_MENTION = "[They mentioned you, and wrote nothing else.]"


class Gap(NamedTuple):
    """The stretch of a thread that the agent has not seen, or has seen in an older form."""

    after: str  # "" for all of it, the first message included
    known: frozenset[str] = frozenset()  # later messages that it has
    edited: frozenset[str] = frozenset()  # messages that have changed since it got them
    is_recap: bool = False
    binding: str = ""  # whose messages the agent wrote itself, and so knows
    knows_its_own: bool = True  # False where each person has a context, since it answered the others in theirs

    @property
    def oldest(self) -> str:
        return min([self.after, *self.edited], key=ts_order)

    def holds(self, message: ChatMessage) -> bool:
        is_known = message.is_ours and self.knows_its_own and not is_from_another_agent(message, self.binding)
        if is_known and not (message.is_root or self.is_recap):
            return False
        return message.ts in self.edited or (
            ts_order(message.ts) > ts_order(self.after) and message.ts not in self.known
        )


class Missed(NamedTuple):
    root: Remark | None = None
    replies: Sequence[Remark] = ()
    left_out: int = 0
    is_unread: bool = False  # the replies could not be read
    files: Sequence[Attachment] = ()  # on those messages, the latest first
    later: Sequence[str] = ()  # the ts of each of the replies that is an answer from after the turn's last message


def is_from_another_agent(message: ChatMessage, binding: str) -> bool:
    return message.is_ours and message.binding not in ("", binding)


def gap(head: Head, session: Session, binding: str, asks: Sequence[Ask], *, is_recap: bool) -> Gap | None:
    """None if the thread need not be read."""
    first, seen = asks[0], session.seen_ts
    if first.fresh:
        return None
    if is_recap:
        return Gap("", is_recap=True, binding=binding)
    if first.source == "alert" or (not seen and first.ts == head.thread.root):
        return None
    own, sent = {ask.ts for ask in asks}, frozenset(session.sent)
    edits = (ts for ts, number in head.edits.items() if number > session.last_edit and ts not in own)
    edited = frozenset(ts for ts in edits if ts in sent or ts_order(ts) <= ts_order(seen))
    has_news = not seen or ts_order(max(head.passed_over, session.unsent, key=ts_order)) > ts_order(seen)
    # A read also moves the mark on, which keeps the list of sent messages short.
    if not (has_news or edited or len(sent) > limits.CONTEXT_REPLIES):
        return None
    return Gap(seen, sent, edited, binding=binding, knows_its_own="/" not in session.reader)


def briefed(head: Head, asks: Sequence[Ask], gap: Gap | None, missed: Missed, request: Request) -> Briefed:
    if missed.is_unread:
        return Briefed(is_recap=bool(gap and gap.is_recap), is_unread=True)
    needs_nothing_earlier = asks[0].fresh or asks[0].ts == head.thread.root
    is_recap = bool(gap and gap.is_recap)
    return Briefed(
        read_until=asks[-1].ts if gap else asks[0].ts if needs_nothing_earlier else "",
        later=list(missed.later),
        last_edit=0 if gap and any(ts_order(ts) > ts_order(asks[-1].ts) for ts in gap.edited) else head.last_edit,
        is_recap=is_recap,
        left_out=0 if is_recap else missed.left_out + max(request.left_out, _past_the_block(missed)),
    )


def _past_the_block(missed: Missed) -> int:
    entries = [(reply.author, reply.text) for reply in missed.replies]
    bounds = {"entry_units": limits.CONTEXT_REPLY_UNITS, "block_units": limits.CONTEXT_BLOCK_UNITS}
    return len(entries) - len(entries_that_fit(_REPLIES, entries, keep="last", left_out=missed.left_out, **bounds))


def latest_exchanges(replies: Sequence[Remark]) -> Sequence[Remark]:
    """An exchange is whatever others wrote, and the agent's answer to it."""
    starts = [n for n, reply in enumerate(replies) if not reply.from_agent and (n == 0 or replies[n - 1].from_agent)]
    return replies[starts[-limits.RECAP_EXCHANGES] :] if len(starts) > limits.RECAP_EXCHANGES else replies


def request(
    session: Session,
    asks: Sequence[Ask],
    actors: Mapping[str, Actor],
    missed: Missed,
    background: Background,
    *,
    is_recap: bool,
) -> Request:
    """`actors` has the author of each ask, if people wrote them."""
    assert session.turn
    actor = actors.get(session.turn.requester) or next(iter(actors.values()), None)
    by_person = {id: _words([ask for ask in asks if ask.author == id], one) for id, one in actors.items()}
    if len(actors) > 1:
        authors = groupby(asks, key=lambda ask: actors[ask.author])
        opening, words = [], "\n\n".join(f"{_author_line(one)}\n{_words(theirs, one)}" for one, theirs in authors)
    else:
        opening, words = [_author_line(actor)] if actor else [], _words(asks, actor)

    def text(left_out: int) -> str:
        fewer = missed._replace(replies=missed.replies[left_out:], left_out=missed.left_out + left_out)
        return "\n".join([*opening, *_context(fewer, is_recap=is_recap), *background.blocks, words])

    # A recap is the root and the six exchanges that a budget never takes.
    fitted, left_out = _within(None if is_recap else budget(session), text, len(missed.replies))
    return Request(
        message_id=session.turn.id,
        context_id=session.context_id,
        text=fitted,
        words=words,
        words_by_person=by_person if len(by_person) > 1 else {},
        earlier=(*([missed.root] if missed.root else []), *missed.replies),
        is_thread_unread=missed.is_unread,
        context_tokens=tokens(fitted) - tokens("\n".join([*opening, words])),
        left_out=left_out,
        actor=actor,
        variables=asks[0].variables,
        files=background.files,
        background="\n".join(background.blocks),
    )


def budget(session: Session) -> int | None:
    """The most tokens that a request to an A2A agent should have, if its Binding sets that."""
    measured = session.measurement
    return measured.budget if measured and measured.mode == "budget" else None


def without_author_lines(words: str) -> str:
    """Only Threadwire may tell an agent who is speaking."""
    return _AUTHOR_LINE.sub("(", words)


def _words(asks: Iterable[Ask], actor: Actor | None) -> str:
    words = "\n\n".join(with_files(ask.text, ask.files) for ask in asks)
    return (without_author_lines(words) or _ONLY_A_MENTION) if actor else words


def _within(budget: int | None, text: Callable[[int], str], replies: int) -> tuple[str, int]:
    """The text without as few of the oldest replies as will make it fit, and how many that cost."""
    whole = text(0)
    if budget is None or tokens(whole) <= budget:
        return whole, 0
    left_out = bisect_left(range(replies), True, key=lambda count: tokens(text(count)) <= budget)
    never_shown = bisect_left(range(left_out), True, key=lambda count: text(count + 1) != whole)
    return text(left_out), left_out - never_shown


def _author_line(actor: Actor) -> str:
    parts = [actor.name, f"({actor.id})", f"<{actor.email}>" if actor.email else ""]
    return f"[Slack: {' '.join(filter(None, parts))}]"


def _context(missed: Missed, *, is_recap: bool) -> list[str]:
    blocks = []
    if missed.root:
        opening = untrusted_block(
            "the message that opened this Slack thread",
            [(missed.root.author, missed.root.text)],
            entry_units=limits.UNTRUSTED_FIELD_UNITS,
            block_units=limits.CONTEXT_BLOCK_UNITS,
            keep="first",
        )
        blocks.append(opening)
    if missed.replies or missed.left_out:
        replies = untrusted_block(
            _REPLIES,
            [(reply.author, reply.text) for reply in missed.replies],
            entry_units=limits.CONTEXT_REPLY_UNITS,
            block_units=limits.RECAP_BLOCK_UNITS if is_recap else limits.CONTEXT_BLOCK_UNITS,
            keep="last",
            left_out=missed.left_out,
        )
        blocks.append(replies)
    return [*blocks, sentences.THREAD_UNREAD] if missed.is_unread else blocks


def with_files(text: str, files: Sequence[Attachment]) -> str:
    names = ", ".join(label(file.name, file.id) for file in files[:_FILES_NAMED])
    return "\n".join(filter(None, [text, names and f"[Attached: {names}]"]))

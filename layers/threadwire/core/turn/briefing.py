"""What an agent is sent for a turn: who asks, what it has missed of the thread, and their words."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from threadwire.core.agents.messages import Actor, Remark, Request
from threadwire.core.base import limits
from threadwire.core.base.estimate import tokens
from threadwire.core.base.untrusted import untrusted_block
from threadwire.core.chat import sentences
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.messages import Attachment
from threadwire.core.thread.head import Head
from threadwire.core.thread.rows import Ask
from threadwire.core.turn.session import Session

_AUTHOR_LINE = re.compile(r"\[(?=\W{0,8}slack\W{0,8}:)", re.IGNORECASE)
_FILES_NAMED = 10
_ONLY_A_MENTION = "[They mentioned you, and wrote nothing else.]"


class Gap(NamedTuple):
    """The stretch of a thread that the agent has not seen."""

    after: str  # "" for all of it, root included
    is_recap: bool = False


class Missed(NamedTuple):
    root: Remark | None = None
    replies: Sequence[Remark] = ()
    left_out: int = 0
    is_unread: bool = False  # the replies could not be read


def gap(head: Head, session: Session, first: Ask) -> Gap | None:
    if first.fresh or (first.source == "alert" and not session.recap):
        return None
    if session.recap:
        return Gap("", is_recap=True)
    if not session.seen_ts:
        return None if first.ts == head.thread.root else Gap("")
    return Gap(session.seen_ts) if ts_order(head.passed_over) > ts_order(session.seen_ts) else None


def latest_exchanges(replies: Sequence[Remark]) -> Sequence[Remark]:
    """An exchange is whatever others wrote, and the agent's answer to it."""
    starts = [n for n, reply in enumerate(replies) if not reply.from_agent and (n == 0 or replies[n - 1].from_agent)]
    return replies[starts[-limits.RECAP_EXCHANGES] :] if len(starts) > limits.RECAP_EXCHANGES else replies


def request(session: Session, asks: Sequence[Ask], actor: Actor | None, missed: Missed) -> Request:
    assert session.turn
    words = "\n\n".join(ask.text for ask in asks)
    if actor:
        words = without_author_lines(words) or _ONLY_A_MENTION
    opening = [_author_line(actor)] if actor else []

    def text(left_out: int) -> str:
        fewer = missed._replace(replies=missed.replies[left_out:], left_out=missed.left_out + left_out)
        return "\n".join([*opening, *_context(fewer, is_recap=session.recap), words])

    # A recap is the root and the six exchanges that a budget never takes.
    measured = None if session.recap else session.measurement
    budget = measured.budget if measured and measured.mode == "budget" else None
    fitted, left_out = _within(budget, text, len(missed.replies))
    return Request(
        message_id=session.turn.id,
        context_id=session.context_id,
        text=fitted,
        words=words,
        earlier=(*([missed.root] if missed.root else []), *missed.replies),
        is_thread_unread=missed.is_unread,
        context_tokens=tokens(fitted) - tokens("\n".join([*opening, words])),
        left_out=left_out,
        actor=actor,
        variables=asks[0].variables,
    )


def without_author_lines(words: str) -> str:
    """Only Threadwire may tell an agent who is speaking."""
    return _AUTHOR_LINE.sub("(", words)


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
            "earlier replies in this Slack thread",
            [(reply.author, reply.text) for reply in missed.replies],
            entry_units=limits.CONTEXT_REPLY_UNITS,
            block_units=limits.RECAP_BLOCK_UNITS if is_recap else limits.CONTEXT_BLOCK_UNITS,
            keep="last",
            left_out=missed.left_out,
        )
        blocks.append(replies)
    return [*blocks, sentences.THREAD_UNREAD] if missed.is_unread else blocks


def with_files(text: str, files: Sequence[Attachment]) -> str:
    names = [file.name for file in files[:_FILES_NAMED]]
    return "\n".join(filter(None, [text, sentences.not_passed_on(names) if names else ""]))

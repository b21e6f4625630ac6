"""What an investigation is told of the alert's earlier firings, and of what was said under them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.untrusted import untrusted_block
from threadwire.core.chat.messages import ChatMessage
from threadwire.core.slack.reading_blocks import nodes, string
from threadwire.core.triggers.history import Firing, Investigation, Votes, how_often
from threadwire.core.triggers.posts import roughly

_ANSWER = re.compile(r"[0-9a-f-]{36}\.\d+")  # `Turn.reply_ref`, which tags each of an answer's messages
_FIRINGS_LISTED = 5
_ADVICE = "[This alert has fired before. The cause may be another this time, so check what was found against today.]"


class Said(NamedTuple):
    """Another's message, or all the messages of one answer."""

    messages: list[ChatMessage]
    answer: str = ""

    @property
    def is_finding(self) -> bool:
        """Only an answer that was finished gets the buttons to vote on it."""
        blocks = (block for message in self.messages for block in nodes(message.raw, "blocks"))
        return bool(self.answer) and any(block.get("type") == "context_actions" for block in blocks)


class Excerpt(NamedTuple):
    """Of an earlier investigation's thread."""

    finding: Said | None
    rest: list[Said]  # the latest
    left_out: int

    @property
    def messages(self) -> list[ChatMessage]:
        return [message for said in (self.finding, *self.rest) if said for message in said.messages]


def excerpt(thread: Iterable[ChatMessage]) -> Excerpt:
    """It leaves out the alert itself, other bots and Threadwire's own notices."""
    said: dict[str, Said] = {}
    for message in thread:
        if message.is_ours and _ANSWER.fullmatch(answer := _tag(message)):
            said.setdefault(answer, Said([], answer)).messages.append(message)
        elif message.user and not (message.is_ours or message.bot_id or message.is_root):
            said[message.ts] = Said([message])
    finding = next((each for each in said.values() if each.is_finding), None)
    rest = [each for each in said.values() if each is not finding]
    return Excerpt(finding, rest[-limits.EARLIER_REPLIES :], max(len(rest) - limits.EARLIER_REPLIES, 0))


def firings_block(earlier: list[Firing], now: float) -> str:
    latest = reversed(earlier[-_FIRINGS_LISTED:])
    entries = [(f"fired at {_when(each)}", f"{roughly(now - each.began_at)} ago; it {each.lasted}") for each in latest]
    label = f"earlier firings of this alert: {how_often(earlier)}"
    sizes = {"entry_units": limits.CONTEXT_REPLY_UNITS, "block_units": limits.EARLIER_THREAD_UNITS}
    return f"{_ADVICE}\n{untrusted_block(label, entries, keep='first', **sizes)}"


def thread_blocks(
    firing: Firing, investigation: Investigation, shown: Excerpt, texts: Mapping[str, str], names: Mapping[str, str]
) -> list[str]:
    """`texts` has each message's by its `ts`, and `names` each writer's."""

    def entries(said: Sequence[Said], answer_is: str) -> list[tuple[str, str]]:
        return [(heading(each, answer_is), "\n".join(texts[one.ts] for one in each.messages)) for each in said]

    def heading(said: Said, answer_is: str) -> str:
        if not said.answer:
            return f"reply by {names.get(user := said.messages[0].user) or user}"
        return ", ".join(filter(None, [answer_is, investigation.votes.get(said.answer, Votes()).verdict]))

    blocks = []
    if shown.finding:
        label, finding = f"what was found when it fired at {_when(firing)}", entries([shown.finding], "finding")
        sizes = {"entry_units": limits.EARLIER_FINDING_UNITS, "block_units": limits.EARLIER_THREAD_UNITS}
        blocks.append(untrusted_block(label, finding, keep="first", **sizes))
    if any(not said.answer for said in shown.rest):
        label, rest = f"replies in the thread of {_when(firing)}", entries(shown.rest, "the agent's answer")
        room = limits.EARLIER_THREAD_UNITS - limits.EARLIER_FINDING_UNITS
        sizes = {"entry_units": limits.CONTEXT_REPLY_UNITS, "block_units": room}
        blocks.append(untrusted_block(label, rest, keep="last", left_out=shown.left_out, **sizes))
    return blocks


def unread(firing: Firing) -> str:
    return f"[Threadwire could not read the thread of the firing at {_when(firing)}.]"


def _when(firing: Firing) -> str:
    return f"{datetime.fromtimestamp(firing.began_at, UTC):%Y-%m-%d %H:%M} UTC"


def _tag(message: ChatMessage) -> str:
    payloads = (payload for metadata in nodes(message.raw, "metadata") for payload in nodes(metadata, "event_payload"))
    return string(next(payloads, {}), "post")

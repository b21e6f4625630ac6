"""The chunks that bring a Slack stream up to date. A stream can only grow."""

import hashlib
import re

from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.base.redact import mask
from threadwire.core.base.text import cut, size
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.content import ReplyView
from threadwire.core.slack.buttons import button
from threadwire.core.slack.render.blocks import Block, actions
from threadwire.core.slack.render.cards import ACTIVITY, WORKING, Card, activity_card, plan_title, step_cards
from threadwire.core.slack.render.markdown import State, inert

_LINE_CHARS = 60  # about what a thread's pane shows on one line
_LIVE_SYNTAX = re.compile(r"<(?=[@!#]|[A-Za-z][\w+.-]*+:)|\](?=\()")


class SentCard(Model):
    heading: str = ""  # a digest of its title and status
    details: bool = False
    output: bool = False


class Streamed(Model):
    """What a stream was sent so far. It holds none of the text."""

    length: int = 0  # of the agent's text that was rendered
    digest: str = ""  # of what that came to
    flushed: bool = False  # nothing of it was held back
    size: int = 0  # in bytes, cards included
    title: str = ""  # a digest of the row into which the cards fold
    cards: dict[str, SentCard] = {}  # noqa: RUF012 - pydantic copies it


def stream_chunks(view: ReplyView, sent: Streamed) -> tuple[list[Block], Streamed] | None:
    """The chunks to send and what the stream then holds, or None if a stream cannot show the view."""
    if view.stopping or len(view.text) > limits.MESSAGE_BYTES:
        return None
    before, was = _written(view.text[: sent.length], growing=not sent.flushed)
    after, state = _written(view.text, growing=view.running)
    length = len(view.text)
    if view.running and length >= sent.length and before.startswith(after):
        # Nothing new can be shown. The last word may have turned into a URL, which waits for its end.
        after, state, length = before, was, sent.length
    cards = _cards(view, sent)
    if cards is None or not after.startswith(before) or _digest(before) != sent.digest:
        return None
    if (added := after[len(before) :]) and sent.flushed:
        return None
    text: list[Block] = [{"type": "markdown_text", "text": added}] if added else []
    updates, known = _updates(cards, sent.cards)
    title = _digest(plan_title(view)) if cards else ""
    if title != sent.title:
        updates.append({"type": "plan_update", "title": _field(plan_title(view))})
    # A card may end the Markdown before it, and inside a fence that would turn the code after it into live prose.
    if not was.fence or sent.flushed:
        chunks = updates + text
    elif not state.fence or not view.running:
        chunks = text + updates
    elif all(update.get("id", ACTIVITY) == ACTIVITY for update in updates):
        chunks, known, title = text, sent.cards, sent.title
    else:
        return None
    total = sent.size + sum(map(_counted_bytes, chunks))
    is_too_tall = _screen_lines(after) > limits.STREAM_LINES  # Stop is above the text, and would be out of sight
    if is_too_tall or total > limits.MESSAGE_BYTES or state.blocks + len(known) >= limits.MESSAGE_BLOCKS:
        return None
    if not chunks:
        return [], sent
    if view.running and not sent.size:
        chunks.insert(0, {"type": "blocks", "blocks": [actions(button(Action.STOP, view.ref))]})
    flushed = not view.running
    return chunks, Streamed(length=length, digest=_digest(after), flushed=flushed, size=total, title=title, cards=known)


def _written(text: str, *, growing: bool) -> tuple[str, State]:
    return inert(mask(text, growing=growing), stream=True, growing=growing)


def _screen_lines(markdown: str) -> int:
    return sum(len(line) // _LINE_CHARS + 1 for line in markdown.split("\n"))


def _counted_bytes(chunk: Block) -> int:
    """Slack has been seen to count a card's details and output twice."""
    return sum(size(chunk.get(key, "")) for key in ("text", "title", "details", "details", "output", "output"))


def _cards(view: ReplyView, sent: Streamed) -> list[Card] | None:
    cards = step_cards(view, limits.STREAM_STEPS + 1)
    if activity := activity_card(view):
        cards.append(activity)
    elif ACTIVITY in sent.cards:  # a stream cannot drop a card
        cards.append(Card(ACTIVITY, WORKING, "complete"))
    return cards if len(cards) <= limits.STREAM_STEPS and sent.cards.keys() <= {card.id for card in cards} else None


def _updates(cards: list[Card], sent: dict[str, SentCard]) -> tuple[list[Block], dict[str, SentCard]]:
    """Slack replaces a card's title and status but appends its details and output, so those go once."""
    updates, known = [], {}
    for card in cards:
        old = sent.get(card.id, SentCard())
        known[card.id] = new = SentCard(
            heading=_digest(card.status + card.title),
            details=old.details or bool(card.details),
            output=old.output or bool(card.output),
        )
        if new != old:
            fields = {"details": "" if old.details else card.details, "output": "" if old.output else card.output}
            update = {"type": "task_update", "id": card.id, "title": _field(card.title), "status": card.status}
            updates.append(update | {name: _field(text) for name, text in fields.items() if text})
    return updates, known


def _field(text: str) -> str:
    """A streamed card's text as written, with a zero-width space in whatever Slack could take for a ping or a link."""
    return cut(_LIVE_SYNTAX.sub("\\g<0>\u200b", text), limits.CARD_UNITS, "…")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16] if text else ""

"""The chunks that bring a Slack stream up to date. A stream can only grow, and cannot be told not to unfurl."""

import hashlib

from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.base.text import size
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.content import ReplyView
from threadwire.core.slack.buttons import button
from threadwire.core.slack.render.blocks import Block, actions, escape_within
from threadwire.core.slack.render.cards import ACTIVITY, WORKING, Card, activity_card, step_cards
from threadwire.core.slack.render.inline import linkable
from threadwire.core.slack.render.markdown import inert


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
    cards: dict[str, SentCard] = {}  # noqa: RUF012 - pydantic copies it


def stream_chunks(view: ReplyView, sent: Streamed) -> tuple[list[Block], Streamed] | None:
    """The chunks to send and what the stream then holds, or None if a stream cannot show the view."""
    if len(view.text) > limits.MESSAGE_BYTES:
        return None
    before, was = inert(view.text[: sent.length], stream=True, growing=not sent.flushed)
    after, state = inert(view.text, stream=True, growing=view.running)
    length = len(view.text)
    if view.running and length >= sent.length and before.startswith(after):
        # Nothing new can be shown. The last word may have turned into a URL, which waits for its end.
        after, state, length = before, was, sent.length
    added = _added(before, after)
    cards = _cards(view, sent)
    if added is None or cards is None or _digest(before) != sent.digest or (sent.flushed and added):
        return None
    text: list[Block] = [{"type": "markdown_text", "text": added}] if added else []
    updates, known = _updates(cards, sent.cards)
    # A card may end the Markdown before it, and inside a fence that would turn the code after it into live prose.
    if not was.fence or sent.flushed:
        chunks = updates + text
    elif not state.fence or not view.running:
        chunks = text + updates
    elif all(update["id"] == ACTIVITY for update in updates):
        chunks, known = text, sent.cards
    else:
        return None
    total = sent.size + sum(
        size(chunk.get(key, "")) for chunk in chunks for key in ("text", "title", "details", "output")
    )
    if total > limits.MESSAGE_BYTES or state.blocks + len(known) >= limits.MESSAGE_BLOCKS:
        return None
    if not chunks:
        return [], sent
    if view.running and not sent.size:
        chunks.insert(0, {"type": "blocks", "blocks": [actions(button(Action.STOP, view.ref))]})
    return chunks, Streamed(length=length, digest=_digest(after), flushed=not view.running, size=total, cards=known)


def _added(before: str, after: str) -> str | None:
    """What to append. A word is shown before it is known to start a URL; if it does, the rest of the URL is code."""
    if after.startswith(before):
        return after[len(before) :]
    shared = next((at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new), len(after))
    opened = "`" + before[shared:].replace("\\", "")
    rest = after[shared:].removeprefix(" ")
    return "`" + rest[len(opened) :] if rest.startswith(opened) and "`" not in before[shared:] else None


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
    """A card's text, inert whether Slack reads it as plain text, mrkdwn or Markdown."""
    safe = escape_within(text.replace("`", "'").replace("](", "] ("), limits.CARD_UNITS - 2)
    return f"`{safe}`" if linkable(safe) else safe


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16] if text else ""

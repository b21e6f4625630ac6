"""The messages that should exist for a reply, by posting or editing."""

from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.text import counted
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.content import ReplyView
from threadwire.core.slack.buttons import button, vote_buttons
from threadwire.core.slack.render.blocks import (
    MESSAGE_UNITS,
    Block,
    Message,
    actions,
    aside,
    context,
    escape_within,
    markdown,
    mrkdwn,
    plain_text,
    preview,
    rich_text,
    run,
    text_units,
)
from threadwire.core.slack.render.cards import Card, activity_card, step_cards
from threadwire.core.slack.render.markdown import readable
from threadwire.core.slack.render.notices import sentence_block, sentence_text
from threadwire.core.slack.render.pages import Page, pages

_COUNT_LINE_UNITS = 40


class Rendered(NamedTuple):
    messages: list[Message]
    file: str | None  # the rest of a finished answer, as raw Markdown


def reply_messages(view: ReplyView, *, may_attach: bool = True) -> Rendered:
    shown, rest = pages(view.text, limits.MESSAGES_PER_ANSWER if may_attach else limits.MESSAGES_WITHOUT_FILE)
    if not shown:
        return Rendered(_without_text(view), None)
    messages = []
    for number, page in enumerate(shown, 1):
        blocks = [markdown(page.markdown)]
        if number == len(shown):
            blocks += _closing(view, _where_the_rest_is(view, may_attach) if rest else "")
        if number == 1:
            blocks = _steps(view, blocks, page) + blocks
        messages.append(Message(text=preview(readable(page.markdown)), blocks=blocks))
    return Rendered(messages, rest if rest and may_attach and not view.running else None)


def _without_text(view: ReplyView) -> list[Message]:
    """There is always some rich text, since Slack lets nothing else replace a message that was all text."""
    activity = activity_card(view)
    if view.ending:
        text, blocks = sentence_text(view.ending), [*([_task_card(activity)] if activity else [])]
        blocks.append(sentence_block(view.ending))
    elif activity or view.steps:
        line = activity.title if activity else counted(len(view.steps), "step")
        text, blocks = preview(line), [aside(line)]
        if activity and view.mode == "activity" and view.steps:
            blocks = [_task_card(activity), aside("No text yet." if view.running else "No text.")]
    else:
        return []
    blocks += _controls(view)
    return [Message(text=text, blocks=_steps(view, blocks, Page("", 1)) + blocks)]


def _where_the_rest_is(view: ReplyView, may_attach: bool) -> str:
    if not may_attach:
        return "The rest is too long for messages, and Slack refused it as a file. Ask for less at a time."
    return "The rest will follow as a file." if view.running else "The rest of the answer is in the attached file."


def _closing(view: ReplyView, about_the_rest: str) -> list[Block]:
    activity = activity_card(view)
    blocks = [_task_card(activity)] if activity else []
    if about_the_rest:
        blocks.append(context(plain_text(about_the_rest)))
    if view.ending:
        blocks.append(context(mrkdwn(view.ending)))
    return blocks + _controls(view)


def _controls(view: ReplyView) -> list[Block]:
    wanted = {Action.STOP: view.running, Action.RUN_AGAIN: view.run_again}
    buttons = [button(action, view.ref) for action, shown in wanted.items() if shown]
    return ([actions(*buttons)] if buttons else []) + ([vote_buttons(view.ref)] if view.votes else [])


def _steps(view: ReplyView, others: list[Block], page: Page) -> list[Block]:
    """The latest cards, in the room that the other blocks leave. Where text is short, the oldest lose their details."""
    if view.mode == "activity":
        return []
    cards = step_cards(view, min(limits.MESSAGE_STEPS, limits.MESSAGE_BLOCKS - len(others) - page.blocks))
    blocks = [_task_card(card) for card in cards]
    room = MESSAGE_UNITS - _COUNT_LINE_UNITS - text_units(others)
    for index, card in enumerate(cards):
        if text_units(blocks) <= room:
            break
        blocks[index] = _task_card(card._replace(details="", output=""))
    while blocks and text_units(blocks) > room:
        del blocks[0]
    hidden = len(view.steps) - len(blocks)
    return [context(plain_text(f"{counted(hidden, 'earlier step')} not shown")), *blocks] if hidden else blocks


def _task_card(card: Card) -> Block:
    fields = {"details": card.details, "output": card.output}
    return {
        "type": "task_card",
        "task_id": card.id,
        "title": escape_within(card.title, limits.CARD_UNITS),
        "status": card.status,
        **{field: rich_text(run(text)) for field, text in fields.items() if text},
    }

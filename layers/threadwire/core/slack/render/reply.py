"""The messages that should exist for a reply, by posting or editing."""

from threadwire.core.base import limits
from threadwire.core.base.text import counted
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.content import ReplyView
from threadwire.core.slack.buttons import button, vote_buttons
from threadwire.core.slack.render.blocks import (
    MESSAGE_UNITS,
    Block,
    Message,
    Rendered,
    actions,
    aside,
    context,
    markdown,
    mrkdwn,
    plain_text,
    preview,
    rich_text,
    run,
    text_units,
)
from threadwire.core.slack.render.cards import Card, activity_card, plan_title, step_cards
from threadwire.core.slack.render.markdown import readable
from threadwire.core.slack.render.notices import sentence_block, sentence_text
from threadwire.core.slack.render.pages import page_bytes, pages
from threadwire.core.thread.posts import Reduction

_PLAN_TITLE_UNITS = 300  # with the card that counts earlier steps


def reply_messages(view: ReplyView, *, may_attach: bool = True, reduction: Reduction = Reduction.NONE) -> Rendered:
    """The file holds the rest of a finished answer, as raw Markdown."""
    most = 0 if reduction is Reduction.FILE else limits.MESSAGES_PER_ANSWER
    if not may_attach:
        most = limits.MESSAGES_WITHOUT_FILE
    shown, rest = pages(view.text, most, room=page_bytes(reduction), growing=view.running)
    file = rest if rest and may_attach and not view.running else None
    if rest and not shown:
        line = "The answer will follow as a file." if view.running else "The answer is in the attached file."
        return Rendered([Message(text=line, blocks=[aside(line), *_closing(view, "")])], file)
    if not shown:
        return Rendered(_without_text(view, reduction))
    messages = []
    for number, page in enumerate(shown, 1):
        blocks = [markdown(page.markdown)]
        if number == len(shown):
            # Slack allows no card beside a plan, whose title says the same.
            activity = None if number == 1 and _has_plan(view, reduction) else activity_card(view)
            blocks += [_task_card(activity)] if activity else []
            blocks += _closing(view, _where_the_rest_is(view, may_attach) if rest else "")
        if number == 1:
            blocks = _steps(view, blocks, reduction) + blocks
        messages.append(Message(text=preview(readable(page.markdown)), blocks=blocks))
    return Rendered(messages, file)


def _without_text(view: ReplyView, reduction: Reduction) -> list[Message]:
    """There is always some rich text, since Slack lets nothing else replace a message that was all text."""
    activity = activity_card(view)
    blocks = [_task_card(activity)] if activity and view.mode == "activity" and view.steps else []
    if sentence := view.ending or view.stopping:
        text = sentence_text(sentence)
        blocks.append(sentence_block(sentence))
    elif view.steps:
        text = preview(plan_title(view))
        blocks.append(aside("These are the steps so far."))
    elif activity:
        text = preview(activity.title)
        blocks.append(aside(activity.title))
    else:
        return []
    blocks += _controls(view)
    return [Message(text=text, blocks=_steps(view, blocks, reduction) + blocks)]


def _where_the_rest_is(view: ReplyView, may_attach: bool) -> str:
    if not may_attach:
        return "The rest is too long for messages, and Slack refused it as a file. Ask for less at a time."
    return "The rest will follow as a file." if view.running else "The rest of the answer is in the attached file."


def _closing(view: ReplyView, about_the_rest: str) -> list[Block]:
    blocks = [context(plain_text(about_the_rest))] if about_the_rest else []
    if sentence := view.ending or view.stopping:
        blocks.append(context(mrkdwn(sentence)))
    return blocks + _controls(view)


def _controls(view: ReplyView) -> list[Block]:
    wanted = {Action.STOP: view.running and not view.stopping, Action.RUN_AGAIN: view.run_again}
    buttons = [button(action, view.ref) for action, shown in wanted.items() if shown]
    return ([actions(*buttons)] if buttons else []) + ([vote_buttons(view.ref)] if view.votes else [])


def _has_plan(view: ReplyView, reduction: Reduction) -> bool:
    return bool(view.steps) and view.mode != "activity" and reduction is Reduction.NONE


def _steps(view: ReplyView, others: list[Block], reduction: Reduction) -> list[Block]:
    """The latest steps folded into one row, in the room that the other blocks leave. The oldest lose details first."""
    if view.mode == "activity" or not view.steps:
        return []
    cards = step_cards(view, limits.MESSAGE_STEPS) if _has_plan(view, reduction) else []
    tasks = [_task_card(card) for card in cards]
    room = MESSAGE_UNITS - _PLAN_TITLE_UNITS - text_units(others)
    for index, card in enumerate(cards):
        if text_units(tasks) <= room:
            break
        tasks[index] = _task_card(card._replace(details="", output=""))
    while tasks and text_units(tasks) > room:
        del tasks[0]
    if not tasks:
        return [context(plain_text(f"{counted(len(view.steps), 'step')} not shown"))]
    if hidden := len(view.steps) - len(tasks):
        tasks.insert(0, _task_card(Card("earlier", f"{counted(hidden, 'earlier step')} not shown", "complete")))
    return [{"type": "plan", "title": plan_title(view), "tasks": tasks}]


def _task_card(card: Card) -> Block:
    fields = {"details": card.details, "output": card.output}
    return {
        "type": "task_card",
        "task_id": card.id,
        "title": card.title,
        "status": card.status,
        **{field: rich_text(run(text)) for field, text in fields.items() if text},
    }

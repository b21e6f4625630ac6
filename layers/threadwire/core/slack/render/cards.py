"""The cards that show a reply's progress: one for each step, and one for what the agent is doing."""

from typing import NamedTuple

from threadwire.core.agents.output import Step
from threadwire.core.base import limits
from threadwire.core.base.redact import redact
from threadwire.core.base.text import counted, cut, one_line, well_formed
from threadwire.core.chat.content import ReplyView

WORKING = "Working…"
ACTIVITY = "activity"  # the id of the card that is no step
_STATUSES = {"running": "in_progress", "done": "complete", "failed": "error"}


class Card(NamedTuple):
    """Its texts are plain, and on one line each."""

    id: str
    title: str
    status: str
    details: str = ""
    output: str = ""


def step_cards(view: ReplyView, latest: int) -> list[Card]:
    if view.mode == "activity":
        return []
    first = max(len(view.steps) - latest, 0)
    return [_card(number, step, view) for number, step in enumerate(view.steps[first:], first + 1)]


def _card(number: int, step: Step, view: ReplyView) -> Card:
    status, output = _STATUSES[step.state], _line(step.result, limits.CARD_UNITS)
    if step.state == "running" and not view.running:
        status, output = ("error", "No result. It may have run.") if view.ending else ("complete", "No result.")
    title = _line(step.name, limits.STEP_NAME_UNITS) or "Tool"
    return Card(f"step-{number}", title, status, _line(step.arguments, limits.STEP_ARGUMENT_UNITS), output)


def activity_card(view: ReplyView) -> Card | None:
    """The agent's progress line or "Working…", and in `activity` mode the count of steps."""
    count = counted(len(view.steps), "step") if view.mode == "activity" and view.steps else ""
    if view.mode == "steps" or not view.running or view.stopping:
        return Card(ACTIVITY, count, "complete") if count else None
    doing = _line(redact(view.progress), limits.STEP_ARGUMENT_UNITS)
    if count:
        return Card(ACTIVITY, f"{doing or WORKING} ({count})", "in_progress")
    return Card(ACTIVITY, doing or WORKING, "in_progress") if doing or view.working else None


def plan_title(view: ReplyView) -> str:
    """The one row that shows while the steps are folded."""
    if view.mode == "activity" or not view.steps:
        activity = activity_card(view)
        return activity.title if activity else WORKING
    failed = sum(step.state == "failed" for step in view.steps)
    count = counted(len(view.steps), "step") + (f", {failed} not successful" if failed else "")
    running = [card for card in step_cards(view, 1) if card.status == "in_progress"]
    doing = activity_card(view) or next(iter(running), None)
    return f"{doing.title} ({count})" if doing else count


def _line(text: str, limit: int) -> str:
    return cut(well_formed(one_line(text)), limit, "…")

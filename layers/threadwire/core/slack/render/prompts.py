"""The message that shows a pause: a request for approval, questions, or a wait for a typed reply."""

import json
import re
import unicodedata

from threadwire.core.agents.messages import Pause, Question
from threadwire.core.base import limits
from threadwire.core.base.text import cut, one_line, size, units
from threadwire.core.chat.answers import has_menu
from threadwire.core.chat.buttons import Action
from threadwire.core.slack.buttons import button, input_id
from threadwire.core.slack.render.blocks import (
    MESSAGE_UNITS,
    Block,
    Message,
    actions,
    context,
    markdown,
    plain_text,
    preview,
    rich_text,
    run,
    sections,
    text_units,
)
from threadwire.core.slack.render.markdown import readable
from threadwire.core.slack.render.notices import sentence_block
from threadwire.core.slack.render.pages import pages

_ENDING_UNITS = 500  # kept free, so that a prompt can always be closed
_LONGEST_REF = "r" * 200
# Letters, marks and symbols that draw nothing. Other invisible characters are known by their category.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def unusable(pause: Pause) -> str:
    """Why the pause cannot be shown, in our own words; "" if it can."""
    if reason := pause.unusable or (_unusable_tools(pause) if pause.tools else _unusable_questions(pause)):
        return reason
    blocks = prompt_message(pause, _LONGEST_REF).blocks
    too_long = text_units(blocks) > MESSAGE_UNITS - _ENDING_UNITS
    if pause.tools:
        too_long |= units(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) > limits.APPROVAL_BLOCKS_UNITS
    return "it does not fit one message" if too_long or len(blocks) > limits.MESSAGE_BLOCKS else ""


def _unusable_tools(pause: Pause) -> str:
    if pause.questions:
        return "it asks for an approval and for answers at once"
    if len(pause.tools) > limits.APPROVAL_TOOLS:
        return f"it has more than {limits.APPROVAL_TOOLS} tools"
    if not all(tool.name.strip() for tool in pause.tools):
        return "a tool has no name"
    if any(size(tool.name) > limits.TOOL_NAME_BYTES for tool in pause.tools):
        return f"a tool's name is longer than {limits.TOOL_NAME_BYTES} bytes"
    lengths = [units(_visible(tool.arguments[: limits.TOOL_ARGUMENT_UNITS + 1])) for tool in pause.tools]
    if max(lengths) > limits.TOOL_ARGUMENT_UNITS or sum(lengths) > limits.APPROVAL_ARGUMENT_UNITS:
        return "the arguments are too long to show in full"
    return ""


def _unusable_questions(pause: Pause) -> str:
    if len(pause.questions) > limits.QUESTIONS:
        return f"it has more than {limits.QUESTIONS} questions"
    if any(len(question.choices) > limits.CHOICES for question in pause.questions):
        return f"a question has more than {limits.CHOICES} choices"
    if not all(text.strip() for question in pause.questions for text in (question.text, *question.choices)):
        return "a question or a choice is empty"
    return ""


def prompt_message(pause: Pause, ref: str, *, ending: str = "") -> Message:
    """The prompt for a usable pause. With an `ending`, in trusted mrkdwn, it is closed and has no controls."""
    if pause.tools:
        text = "Approval needed: " + ", ".join(_visible(tool.name) for tool in pause.tools)
        blocks = _approval(pause)
        controls = [actions(button(Action.APPROVE, ref), button(Action.DENY, ref))]
    elif pause.questions:
        text = pause.questions[0].text
        form = not ending and any(map(has_menu, pause.questions))
        blocks = [block for index in range(len(pause.questions)) for block in _question(pause, index, form)]
        controls = [*([actions(button(Action.SUBMIT, ref))] if form else []), _how_to_answer(pause, form)]
    else:
        shown, _ = pages(cut(pause.text.strip(), limits.QUESTION_UNITS) or "The agent is waiting for your reply.")
        text = readable(shown[0].markdown)
        blocks = [markdown(page.markdown) for page in shown]
        controls = [context(plain_text("Reply in this thread to answer."))]
    return Message(text=preview(text), blocks=blocks + ([sentence_block(ending)] if ending else controls))


def _approval(pause: Pause) -> list[Block]:
    tools = "this tool" if len(pause.tools) == 1 else f"these {len(pause.tools)} tools"
    blocks = [rich_text(run(f"The agent asks to run {tools}", style="bold"))]
    if hint := cut(one_line(pause.text), limits.HEADING_UNITS, "…"):
        blocks.append(context(plain_text(f"The agent says: {hint}")))
    for tool in pause.tools:
        arguments = run(_visible(tool.arguments), "preformatted") if tool.arguments else run("No arguments.")
        blocks.append(rich_text(run(_visible(tool.name, keep=" "), style="code"), arguments))
    if any(_visible(tool.name + tool.arguments) != tool.name + tool.arguments for tool in pause.tools):
        blocks.append(context(plain_text(r"Invisible characters are shown as \u escapes.")))
    return blocks


def _visible(text: str, keep: str = " \n") -> str:
    """`text` with whatever hides or reorders it written as JSON escapes, which in JSON mean the same."""
    return "".join(
        _as_escape(char) if char not in keep and (unicodedata.category(char)[0] in "CZ" or _BLANK.match(char)) else char
        for char in text
    )


def _as_escape(char: str) -> str:
    return "\\u" + char.encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", "\\u")


def _question(pause: Pause, index: int, form: bool) -> list[Block]:
    question = pause.questions[index]
    number = f"Question {index + 1}: " if len(pause.questions) > 1 else ""
    label = cut(number + question.text.strip(), limits.QUESTION_UNITS)
    if has_menu(question):
        return [_input(index, label, _menu(question))] if form else sections(label)
    lines = [cut(f"{n}. {one_line(c)}", limits.NUMBERED_CHOICE_UNITS, "…") for n, c in enumerate(question.choices, 1)]
    if not form:
        return sections("\n".join([label, *lines]))
    field = {"type": "plain_text_input"}
    if not lines:
        return [_input(index, label, field)]
    hint = "The numbers of your choices, with commas" if question.multiple else "The number of your choice"
    return [*sections("\n".join([label, *lines])), _input(index, hint, field)]


def _input(index: int, label: str, element: Block) -> Block:
    name = input_id(index)
    return {"type": "input", "block_id": name, "label": plain_text(label), "element": element | {"action_id": name}}


def _menu(question: Question) -> Block:
    options = [{"text": plain_text(one_line(c)), "value": str(n)} for n, c in enumerate(question.choices, 1)]
    if len(options) <= limits.RADIO_CHOICES:
        return {"type": "checkboxes" if question.multiple else "radio_buttons", "options": options}
    kind = "multi_static_select" if question.multiple else "static_select"
    return {"type": kind, "placeholder": plain_text("Choose"), "options": options}


def _how_to_answer(pause: Pause, form: bool) -> Block:
    how = "Press Submit, or reply in this thread" if form else "Reply in this thread"
    if len(pause.questions) > 1:
        how += " with one line for each question"
    elif pause.questions[0].choices and not form:
        how += " with the numbers of your choices" if pause.questions[0].multiple else " with the number of your choice"
    return context(plain_text(how + "."))

"""The message that shows a pause: a request for approval, questions, or a wait for a typed reply."""

from threadwire.core.agents.messages import Pause, Question
from threadwire.core.base import limits
from threadwire.core.base.redact import mask
from threadwire.core.base.text import cut, one_line, size, units
from threadwire.core.chat.answers import has_menu
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.content import PausePrompt
from threadwire.core.slack.buttons import button, input_id
from threadwire.core.slack.render.blocks import (
    MESSAGE_UNITS,
    Block,
    Message,
    Rendered,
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
from threadwire.core.slack.render.exhibits import Exhibits, visible
from threadwire.core.slack.render.markdown import readable
from threadwire.core.slack.render.notices import sentence_block
from threadwire.core.slack.render.pages import pages
from threadwire.core.thread.posts import Reduction

_ENDING_UNITS = 700  # kept free, so that a prompt can always name its approvers, and be closed
_LONGEST_REF = "r" * 200
_SHORTEST_ANSWER_UNITS = 20


def unusable(pause: Pause) -> str:
    """Why the pause cannot be shown, in our own words; "" if it can."""
    if reason := pause.unusable or (_unusable_tools(pause) if pause.tools else _unusable_questions(pause)):
        return reason
    blocks = _message(PausePrompt(pause=pause, ref=_LONGEST_REF), Exhibits(pause)).blocks
    too_long = text_units(blocks) > MESSAGE_UNITS - _ENDING_UNITS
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
    return ""


def _unusable_questions(pause: Pause) -> str:
    if len(pause.questions) > limits.QUESTIONS:
        return f"it has more than {limits.QUESTIONS} questions"
    if any(len(question.choices) > limits.CHOICES for question in pause.questions):
        return f"a question has more than {limits.CHOICES} choices"
    if not all(text.strip() for question in pause.questions for text in (question.text, *question.choices)):
        return "a question or a choice is empty"
    return ""


def prompt_messages(prompt: PausePrompt, *, may_attach: bool = True, reduction: Reduction = Reduction.NONE) -> Rendered:
    """A usable pause as one message. What is too long for it comes first, so no button shows before all of it does."""
    exhibits = Exhibits(prompt.pause, may_attach, reduction, is_closed=bool(prompt.ending))
    return Rendered([_message(prompt, exhibits)], exhibits.file(), file_first=True, preface=exhibits.preface())


def _message(prompt: PausePrompt, exhibits: Exhibits) -> Message:
    pause, ref = prompt.pause, prompt.ref
    if pause.tools:
        text = "Approval needed: " + ", ".join(visible(tool.name) for tool in pause.tools)
        blocks = _approval_heading(pause)
        controls = [actions(button(Action.APPROVE, ref), button(Action.DENY, ref))]
    elif pause.questions:
        text = mask(pause.questions[0].text)
        form = not prompt.ending and any(map(has_menu, pause.questions))
        blocks = [block for index in range(len(pause.questions)) for block in _question(pause, index, form)]
        controls = [*([actions(button(Action.SUBMIT, ref))] if form else []), _how_to_answer(pause, form)]
    else:
        asked = cut(mask(pause.text.strip()), limits.QUESTION_UNITS)
        shown, _ = pages(asked or "The agent is waiting for your reply.")
        text = readable(shown[0].markdown)
        blocks = [markdown(page.markdown) for page in shown]
        who = " Only somebody who may approve tools can answer this." if pause.data else ""
        controls = [context(plain_text("Reply in this thread to answer." + who))]
    if pause.questions and len(prompt.answers) == len(pause.questions):
        blocks = _answers(prompt)
    blocks += exhibits.blocks()
    if prompt.ending:
        return Message(text=preview(text), blocks=[*blocks, sentence_block(prompt.ending)])
    # Beside rich text, a mention notifies only if the top-level text has it too.
    approvers = " ".join(f"<!subteam^{group}>" for group in prompt.approvers)
    blocks += [sentence_block(f"{approvers} can decide this.")] if approvers else []
    return Message(text=f"{approvers} {preview(text)}".strip(), blocks=blocks + controls)


def _approval_heading(pause: Pause) -> list[Block]:
    tools = "this tool" if len(pause.tools) == 1 else f"these {len(pause.tools)} tools"
    blocks = [rich_text(run(f"The agent asks to run {tools}", style="bold"))]
    if hint := cut(one_line(mask(pause.text)), limits.HEADING_UNITS, "…"):
        blocks.append(context(plain_text(f"The agent says: {hint}")))
    return blocks


def _answers(prompt: PausePrompt) -> list[Block]:
    """Each question with what was given for it, in place of its choices."""
    labels = [_label(prompt.pause, index) for index in range(len(prompt.answers))]
    room = (MESSAGE_UNITS - _ENDING_UNITS - sum(map(units, labels))) // len(labels)
    room = max(min(room, limits.QUESTION_UNITS), _SHORTEST_ANSWER_UNITS)
    given = [cut(", ".join(answer), room, "…") or "No answer" for answer in prompt.answers]
    return [rich_text(run(label), run(answer, "quote")) for label, answer in zip(labels, given, strict=True)]


def _label(pause: Pause, index: int) -> str:
    number = f"Question {index + 1}: " if len(pause.questions) > 1 else ""
    return cut(number + mask(pause.questions[index].text.strip()), limits.QUESTION_UNITS)


def _question(pause: Pause, index: int, form: bool) -> list[Block]:
    question, label = pause.questions[index], _label(pause, index)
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

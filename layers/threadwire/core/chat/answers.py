"""A person's answer to an agent's questions, checked so that nothing off the list, missing or empty is sent."""

import re

from threadwire.core.agents.messages import Pause, Question
from threadwire.core.base import limits
from threadwire.core.base.text import one_line, units
from threadwire.core.chat.buttons import Press

Choices = tuple[tuple[str, ...], ...]


class InvalidAnswer(Exception):
    """Its message asks again, and holds no text of the agent's or the person's."""


def has_menu(question: Question) -> bool:
    """Whether the choices fit radio buttons, checkboxes or a select menu. If not, they are a numbered list."""
    return bool(question.choices) and all(units(choice) <= limits.CHOICE_UNITS for choice in question.choices)


def pressed_choices(pause: Pause, press: Press) -> Choices:
    if not pause.questions:
        raise InvalidAnswer("Please answer by replying in this thread.")
    answers = []
    for index, question in enumerate(pause.questions):
        values = press.inputs.get(index, ())
        if has_menu(question):
            picked = [_numbered(question).get(value) for value in values]
            answers.append(_checked(question, picked, _name(pause, index)))
        else:
            answers.append(_typed(question, "\n".join(values), _name(pause, index)))
    return tuple(answers)


def typed_choices(pause: Pause, text: str) -> Choices:
    """A pause without questions counts as one question without choices."""
    questions = pause.questions or (Question(text=pause.text),)
    if len(questions) == 1:
        return (_typed(questions[0], text, "the question"),)
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if len(lines) != len(questions):
        raise InvalidAnswer(f"Please answer all {len(questions)} questions in one reply, with one line for each.")
    # People number their lines, and Slack turns "1. " into a list as they type.
    bare = [re.sub(rf"^(?:{number}[.):]|•)\s+", "", line) for number, line in enumerate(lines, 1)]
    if all(short != line for short, line in zip(bare, lines, strict=True)):
        lines = bare
    return tuple(_typed(question, lines[index], _name(pause, index)) for index, question in enumerate(questions))


def _name(pause: Pause, index: int) -> str:
    return f"question {index + 1}" if len(pause.questions) > 1 else "the question"


def _typed(question: Question, text: str, name: str) -> tuple[str, ...]:
    text = text.strip()
    if not text:
        raise InvalidAnswer(f"Please answer {name}.")
    if not question.choices:
        return (text,)
    if whole := _choice(question, text):
        return (whole,)
    separator = r"[,;\s]" if re.fullmatch(r"[0-9,;\s]+", text) else r"[,;\n]"
    # A choice may have a comma in it, so whole lines are tried first.
    picked = _picks(question, text.split("\n"))
    return _checked(question, picked if all(picked) else _picks(question, re.split(separator, text)), name)


def _picks(question: Question, parts: list[str]) -> list[str | None]:
    distinct = dict.fromkeys(part.strip() for part in parts if part.strip())
    return [_choice(question, part) for part in list(distinct)[: limits.CHOICES + 1]]


def _numbered(question: Question) -> dict[str, str]:
    return {str(number): choice for number, choice in enumerate(question.choices, 1)}


def _choice(question: Question, text: str) -> str | None:
    numbered = _numbered(question).get(text.rstrip(".)"))
    if numbered and not has_menu(question):
        return numbered
    if text in question.choices:
        return text
    folded = _folded(text)
    named = {choice for choice in question.choices if _folded(choice) == folded}
    if named:
        return named.pop() if len(named) == 1 else None
    # Where the choices are "2", "4" and "8", a typed "3" is a mistake and not the third of them.
    return None if _numeric(question) else numbered


def _numeric(question: Question) -> bool:
    return has_menu(question) and any(choice.lstrip()[:1].isdigit() for choice in question.choices)


def _folded(text: str) -> str:
    """Without the bullet, emphasis or full stop that a person may add."""
    return one_line(text).casefold().removeprefix("• ").rstrip(".!").strip("*_`")


def _checked(question: Question, picked: list[str | None], name: str) -> tuple[str, ...]:
    chosen = tuple(dict.fromkeys(choice for choice in picked if choice))
    if chosen and all(picked) and (question.multiple or len(chosen) == 1):
        return chosen
    how = "by its text" if _numeric(question) else f"by its text or its number (1 to {len(question.choices)})"
    if question.multiple:
        raise InvalidAnswer(f"Please answer {name} with one or more of its choices, each {how}, with commas between.")
    raise InvalidAnswer(f"Please answer {name} with one of its choices, {how}.")

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rendering import Thread, view
from threadwire.core.agents.messages import Pause, Question
from threadwire.core.base.formats import NewerFormat
from threadwire.core.chat.answers import InvalidAnswer, pressed_choices, typed_choices
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.content import PausePrompt
from threadwire.core.slack.buttons import input_id, parse_press
from threadwire.core.slack.render import prompt_messages, reply_messages
from threadwire_sandbox.slack import CHANNEL, LEAD

REGION = Question(text="Where?", choices=("Europe", "US, east", "Asia"))
REGIONS = REGION.model_copy(update={"multiple": True})
REPLICAS = Question(text="How many?", choices=("2", "4", "8"))
PLAN = Question(text="Which plan?", choices=("Roll back " * 9, "Wait " * 20))
WHY = Question(text="Why?")


def asking(*questions):
    return Pause(dialect="kagent", questions=questions)


def payload(message, button, **options):
    thread = Thread()
    return thread.slack.press(thread.post(message), button, **options)


def submit(pause, *given):
    choices = {input_id(number): picked for number, picked in enumerate(given)}
    [message] = prompt_messages(PausePrompt(pause=pause, ref="p1")).messages
    return parse_press(payload(message, "Submit", choices=choices))


@pytest.mark.parametrize(
    ("question", "typed", "chosen"),
    [
        (REGION, " europe. ", ("Europe",)),
        (REGION, "3", ("Asia",)),
        (REGION, "US, east", ("US, east",)),
        (REGION, "*Asia*", ("Asia",)),
        (REGIONS, "1 3", ("Europe", "Asia")),
        (REGIONS, "Asia, europe, asia", ("Asia", "Europe")),
        (REGIONS, "US, east\nAsia", ("US, east", "Asia")),
        (REGIONS, "• Asia\n• Europe", ("Asia", "Europe")),
        (REPLICAS, "2", ("2",)),
        (PLAN, "2.", (PLAN.choices[1],)),
        (WHY, "Because,\nwell", ("Because,\nwell",)),
    ],
)
def test_a_typed_answer_names_a_choice_by_text_or_number(question, typed, chosen):
    assert typed_choices(asking(question), typed) == (chosen,)


@pytest.mark.parametrize(
    ("question", "typed"),
    [
        (REGION, "Mars"),
        (REGION, "4"),
        (REGION, "0"),
        (REGION, "1, 3"),
        (REGIONS, "1, Mars"),
        (REPLICAS, "3"),
        (WHY, " "),
    ],
)
def test_an_answer_off_the_list_is_asked_for_again(question, typed):
    with pytest.raises(InvalidAnswer, match="Please answer") as raised:
        typed_choices(asking(question), typed)
    assert "Mars" not in str(raised.value)


@pytest.mark.parametrize("typed", ["Asia\nIt is near", "1. Asia\n\n2. It is near", "• 3\n• It is near"])
def test_several_questions_take_a_line_each(typed):
    assert typed_choices(asking(REGION, WHY), typed) == (("Asia",), ("It is near",))


def test_a_missing_line_is_asked_for_again():
    with pytest.raises(InvalidAnswer, match="all 2 questions"):
        typed_choices(asking(REGION, WHY), "Asia")


@given(st.lists(st.sampled_from([*REGIONS.choices, *"0134,; \n.*", "US"]), max_size=6).map("".join))
def test_nothing_but_a_choice_is_ever_sent(typed):
    try:
        [chosen] = typed_choices(asking(REGIONS), typed)
    except InvalidAnswer:
        return
    assert chosen
    assert set(chosen) <= set(REGIONS.choices)


def test_a_submitted_form_answers_every_kind_of_question():
    many = Question(text="Which pod?", choices=tuple(f"pod-{n}" for n in range(50)))
    pause = asking(REGION, REGIONS, many, PLAN, WHY)
    press = submit(pause, "Asia", ["Europe", "Asia"], "pod-41", "1", "Because")
    assert pressed_choices(pause, press) == (("Asia",), ("Europe", "Asia"), ("pod-41",), PLAN.choices[:1], ("Because",))


def test_a_form_with_a_gap_names_the_question():
    pause = asking(REGION, REPLICAS)
    with pytest.raises(InvalidAnswer, match="question 2"):
        pressed_choices(pause, submit(pause, "Asia"))


@pytest.mark.parametrize("values", [("9",), ("Mars",), ("1", "2")])
def test_a_forged_choice_is_refused(values):
    pause = asking(REGION)
    with pytest.raises(InvalidAnswer):
        pressed_choices(pause, submit(pause, "Asia").model_copy(update={"inputs": {0: values}}))


def reply_press(label, **options):
    [message] = reply_messages(view("Text", running=True, run_again=True, votes=True)).messages
    return payload(message, label, **options)


@pytest.mark.parametrize("action", [Action.STOP, Action.RUN_AGAIN, Action.USEFUL, Action.NOT_USEFUL])
def test_a_press_says_who_pressed_what_and_where(action):
    pressed = reply_press(action.replace("_", " ").capitalize(), user=LEAD)
    press = parse_press(pressed)
    assert (press.action, press.ref, press.user, press.channel) == (action, "r1", LEAD, CHANNEL)
    assert (press.thread_ts, press.message_ts) == (pressed["message"]["thread_ts"], pressed["message"]["ts"])


@pytest.mark.parametrize(
    "change",
    [
        {"type": "view_submission"},
        {"actions": []},
        {"actions": [{"action_id": input_id(0), "action_ts": "1.0"}]},
        {"actions": [{"action_id": "threadwire.stop", "action_ts": "1.0", "value": "1:explode:r1"}]},
        {"actions": [{"action_id": "threadwire.stop", "action_ts": "1.0", "value": 7}]},
        {"user": None},
        {"user": {"id": "U1><!channel"}},
    ],
)
def test_anything_else_is_no_press(change):
    assert parse_press(reply_press("Stop") | change) is None


def test_a_button_of_a_later_release_is_left_for_that_release():
    pressed = reply_press("Stop")
    pressed["actions"][0]["value"] = "99:stop:r1"
    with pytest.raises(NewerFormat):
        parse_press(pressed)

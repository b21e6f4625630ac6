import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.rendering import Thread, assert_inert, tricky_texts
from threadwire.core.agents.messages import Pause, Question, ToolRequest
from threadwire.core.chat.content import PausePrompt
from threadwire.core.slack.render import prompt_messages, unusable
from threadwire_sandbox.slack.markup import nodes


def approval(*arguments, name="delete_pod", text=""):
    tools = tuple(ToolRequest(id=str(n), name=name, arguments=shown) for n, shown in enumerate(arguments))
    return Pause(dialect="kagent", text=text, tools=tools)


def asking(*questions):
    return Pause(dialect="kagent", questions=questions)


def question(choices=0, *, length=5, multiple=False, text="Which?"):
    return Question(text=text, choices=tuple(str(n).rjust(length, "c") for n in range(choices)), multiple=multiple)


def prompt_message(pause, ref, **fields):
    [message] = prompt_messages(PausePrompt(pause=pause, ref=ref, **fields)).messages
    return message


def show(pause):
    """The open prompt, after Slack has also taken its closed and its plain forms."""
    assert unusable(pause) == ""
    thread, message = Thread(), prompt_message(pause, "p1")
    answers = (("a" * 5000,),) * len(pause.questions)
    closed = prompt_message(pause, "p1", ending="Answered by <@U0ENGINEER>.", answers=answers)
    assert thread.update(thread.post(message), closed).buttons == []
    thread.post(message.simplified())
    posted = thread.post(message)
    thread.assert_nothing_acted()
    return posted


def code_in(posted):
    parts = [node for node in nodes(posted.blocks) if node.get("type") == "rich_text_preformatted"]
    return ["".join(element["text"] for element in part["elements"]) for part in parts]


def test_an_approval_shows_the_tool_and_its_arguments_exactly():
    arguments = json.dumps({"cmd": "rm ``` <!channel> &amp; *x* https://a.test", "password": "hunter2"}, indent=2)
    posted = show(approval(arguments))
    assert code_in(posted) == [arguments]
    assert "delete_pod" in posted.visible_text
    assert [button.label for button in posted.buttons] == ["Approve", "Deny"]


@given(st.text(max_size=100))
def test_what_the_approver_reads_is_what_the_tool_gets(value):
    [shown] = code_in(show(approval(json.dumps({"path": value}, ensure_ascii=False))))
    assert json.loads(shown) == {"path": value}
    assert shown.isprintable()


def test_characters_that_hide_or_reorder_are_spelled_out():
    posted = show(approval('"a\u202eb\u200b\u3164"', name="get\npods"))
    assert code_in(posted) == [r'"a\u202eb\u200b\u3164"']
    assert r"get\u000apods" in posted.visible_text


@pytest.mark.parametrize(
    ("fits", "too_much"),
    [
        (approval(*["{}"] * 20), approval(*["{}"] * 21)),
        (approval("{}", name="é" * 150), approval("{}", name="é" * 150 + "x")),
        (approval(""), approval("", name=" ")),
        (asking(*[question(2)] * 20), asking(*[question(2)] * 21)),
        (asking(question(100)), asking(question(101))),
        (asking(question(50, length=300)), asking(question(100, length=300))),
        (asking(question()), asking(question(text=" "))),
    ],
)
def test_a_pause_is_shown_up_to_each_limit_and_refused_past_it(fits, too_much):
    show(fits)
    assert unusable(too_much)


def manifest(size):
    return json.dumps({"manifest": "".join(f"key{number}: é<{number}>\n" for number in range(size // 22))})


def test_a_manifest_of_a_few_kilobytes_is_shown_whole_in_the_prompt():
    arguments = manifest(4400)
    assert len(arguments) > 3600
    assert code_in(show(approval(arguments))) == [arguments]
    assert arguments in "".join(block["text"]["text"] for block in plain_sections(approval(arguments)))


def plain_sections(pause):
    return [block for block in prompt_message(pause, "p1").simplified().blocks if block["type"] == "section"]


@pytest.mark.parametrize("tools", [1, 20])
def test_longer_arguments_are_whole_in_a_file_or_else_in_messages(tools):
    arguments = [manifest(150_000 // tools) + str(number) for number in range(tools)]
    prompt = PausePrompt(pause=approval(*arguments), ref="p1")
    assert "file above" in show(prompt.pause).visible_text
    assert prompt_messages(prompt).file.split("\n")[1::3] == arguments
    preface = prompt_messages(prompt, may_attach=False).preface
    assert "".join(code for message in preface for code in code_in(Thread().post(message))) == "".join(arguments)


def test_data_that_came_with_a_question_is_shown_whole():
    posted = show(Pause(dialect="a2a", text="Go on?", data='{"drop": "orders"}'))
    assert code_in(posted) == ['{"drop": "orders"}']
    assert "Only somebody who may approve" in posted.visible_text


def test_approvers_are_notified_by_the_open_prompt_alone():
    thread, prompt = Thread(), {"pause": approval("{}"), "ref": "p1", "approvers": ("S0OPS",)}
    posted = thread.post(prompt_message(**prompt))
    thread.post(prompt_message(**prompt, ending="Denied."))
    assert thread.slack.notified == [("S0OPS", posted.ts)]


def test_a_submitted_prompt_shows_each_answer():
    pause = asking(question(3, multiple=True), question(text="Why?"))
    closed = prompt_message(pause, "p1", ending="Answered.", answers=(("cccc0", "cccc2"), ("<!here> & so",)))
    shown = Thread().post(closed).visible_text
    assert shown == "Question 1: Which?\ncccc0, cccc2\nQuestion 2: Why?\n<!here> & so\nAnswered."


def test_a_pause_that_the_adapter_could_not_read_is_refused():
    assert unusable(Pause(dialect="adk", unusable="it has no id")) == "it has no id"


@pytest.mark.parametrize(
    ("asked", "control"),
    [
        (question(10), "radio_buttons"),
        (question(10, multiple=True), "checkboxes"),
        (question(11), "static_select"),
        (question(100, length=75, multiple=True), "multi_static_select"),
    ],
)
def test_choices_get_the_control_that_their_number_needs(asked, control):
    [field] = [block["element"] for block in show(asking(asked)).blocks if block["type"] == "input"]
    assert field["type"] == control
    assert tuple(option["text"]["text"] for option in field["options"]) == asked.choices


def test_long_choices_are_a_numbered_list_cut_at_200_units():
    lines = show(asking(Question(text="Which?", choices=("a" * 76, "b" * 300)))).visible_text.split("\n")
    assert lines[:3] == ["Which?", "1. " + "a" * 76, "2. " + "b" * 196 + "…"]


def test_a_closed_prompt_keeps_what_was_asked_and_says_how_it_ended():
    posted = Thread().post(prompt_message(approval("{}"), "p1", ending="*Approved* by <@U0LEAD>."))
    assert code_in(posted) == ["{}"]
    assert posted.markdown == "**Approved** by <@U0LEAD>."


@given(tricky_texts, st.sampled_from([1, 300]))
def test_a_free_text_question_is_inert(text, times):
    pause = Pause(dialect="a2a", text=text * times)
    assert_inert(show(pause).markdown)


questions = st.builds(
    question,
    st.sampled_from([0, 1, 10, 11, 100]),
    length=st.sampled_from([1, 75, 76, 400]),
    multiple=st.booleans(),
    text=st.sampled_from(["Which?", "<!channel> " * 300, "😀" * 1200]),
)


@settings(max_examples=60)
@given(st.lists(questions, min_size=1, max_size=20))
def test_questions_of_any_size_are_either_shown_or_refused(asked):
    if reason := unusable(asking(*asked)):
        assert reason == "it does not fit one message"
    else:
        show(asking(*asked))

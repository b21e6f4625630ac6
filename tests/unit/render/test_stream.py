import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support.rendering import PARSER, Thread, assert_inert, tricky_texts, view
from threadwire.core.agents.output import Step
from threadwire.core.base import limits
from threadwire.core.slack.render import Streamed, reply_messages, stream_chunks


def stream(text, stride=1):
    """The thread after `text` was streamed `stride` characters at a time."""
    thread = Thread()
    for end in range(stride, len(text) + stride, stride):
        assert thread.stream(view(text[:end], running=True)), text[:end]
    assert thread.stream(view(text))
    return thread


@pytest.mark.parametrize("text", ["Hi <!channel>!", "cc <@U0EVIL> and <!subteam^S0EVIL>", "a `b` <!here> ```"])
def test_a_mention_split_across_chunks_stays_text(text):
    thread = stream(text)
    assert thread.streamed.visible_text == text
    thread.assert_nothing_acted()


@pytest.mark.parametrize("text", ["See https://a.test/x?a=1&b[]=2, please.", "Node.js reads values.yaml on 10.0.0.1"])
def test_urls_and_dotted_names_stream_as_written(text):
    thread = stream(text)
    assert thread.streamed.markdown == text
    thread.assert_nothing_acted()


def test_a_secret_split_across_chunks_never_shows():
    assert stream("The key is " + "AKIA" + "Z9" * 8 + ", rotate it").streamed.markdown.endswith(
        "[redacted\\], rotate it"
    )


def test_the_first_word_shows_at_once_with_a_stop_button():
    thread = Thread()
    thread.stream(view("Check", running=True))
    assert thread.streamed.visible_text == "Check"
    assert [button.label for button in thread.streamed.buttons] == ["Stop"]


def test_an_ordinary_answer_streams_to_its_end():
    text = "## Cause\n\n`api` ran out:\n\n```sh\nkubectl top <pod>\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n- done"
    assert PARSER.render(stream(text).streamed.markdown) == PARSER.render(text)


@settings(max_examples=200)
@given(tricky_texts, st.integers(1, 7), st.integers(0, 60))
def test_a_stream_is_inert_after_every_chunk(text, stride, call_at):
    thread = Thread()
    for end in [*range(stride, len(text) + stride, stride), None]:
        steps = (Step(id="1", name=text, arguments=text),) if (end or call_at) >= call_at else ()
        if not thread.stream(view(text[:end], running=end is not None, steps=steps)):
            break
        for block in thread.streamed.blocks if thread.stream_ts else ():
            if block["type"] == "markdown":
                assert_inert(block["text"])
    thread.assert_nothing_acted()


@settings(max_examples=200)
@given(tricky_texts, st.integers(1, 7))
def test_text_that_only_grows_never_has_to_be_taken_back(text, stride):
    # The exception: a word that has shown turns out to be a URL that must be code. The reply goes on by edits then.
    assume(not any(re.search("://|www", word) and re.search(r"`|\]\(", word) for word in text.split()))
    thread = stream(text, stride)
    streamed = thread.streamed.markdown if thread.stream_ts else ""
    assert streamed.count("😀") == text.count("😀")


def test_text_that_the_agent_takes_back_cannot_be_streamed():
    _, sent = stream_chunks(view("The disk is full", running=True), Streamed())
    assert stream_chunks(view("The disk is fine, in fact", running=True), sent) is None
    assert stream_chunks(view("The", running=True), sent) is None


@pytest.mark.parametrize("piece", ["word ", "line\n"])
def test_a_stream_ends_before_its_stop_button_is_out_of_sight(piece):
    thread, text = Thread(), ""
    while thread.stream(view(text := text + piece * 3, running=True)):
        pass
    assert sum(len(line) // 60 + 1 for line in thread.streamed.markdown.splitlines()) == limits.STREAM_LINES
    [message] = reply_messages(view(text, running=True)).messages
    assert message.blocks[-1]["type"] == "actions"


def test_a_stream_ends_before_slack_would_refuse_its_size():
    thread, steps = Thread(), ()
    step = Step(id="1", name="get", arguments="é" * 160, result="é" * 256, state="done")
    while thread.stream(view(steps=(steps := (*steps, step)), running=True)):
        pass
    assert 1 < len(thread.streamed.cards) < limits.STREAM_STEPS


def test_a_stream_ends_at_its_most_cards():
    thread = Thread()
    steps = tuple(Step(id=str(n), name="get") for n in range(limits.STREAM_STEPS + 1))
    assert thread.stream(view(steps=steps[:-1], running=True))
    assert not thread.stream(view(steps=steps, running=True))


def test_a_card_updated_three_times_shows_its_details_once():
    thread = Thread()
    call = Step(id="1", name="get_pods", arguments="ns=prod")
    done = call.model_copy(update={"state": "done", "result": "3 pods"})
    for step in (call, call, done, done):
        thread.stream(view(steps=(step,), running=True))
    assert thread.streamed.visible_text == "1 step\nget_pods\nns=prod\n3 pods"
    assert thread.streamed.cards[0]["status"] == "complete"


def test_streamed_steps_fold_into_one_row_and_read_as_written():
    thread = Thread()
    steps = (
        Step(id="1", name="R&D <tool>", arguments='{"q": ["a.io & `b`"]}', state="done"),
        Step(id="2", name="next"),
    )
    thread.stream(view(steps=steps, running=True))
    assert [block["type"] for block in thread.streamed.blocks] == ["actions", "plan"]
    assert thread.streamed.visible_text == 'next (2 steps)\nR&D <tool>\n{"q": ["a.io & `b`"]}\nnext'


def test_working_is_marked_complete_when_text_follows():
    thread = Thread()
    thread.stream(view(running=True, working=True))
    thread.stream(view("Found it", running=True))
    assert [(card["title"], card["status"]) for card in thread.streamed.cards] == [("Working…", "complete")]


def test_what_is_kept_of_a_stream_holds_no_text():
    _, sent = stream_chunks(view("private", running=True, steps=(Step(id="1", name="private"),)), Streamed())
    assert "private" not in sent.model_dump_json()

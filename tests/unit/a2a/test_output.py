"""Folding an agent's events into what a reader sees."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwire.core.agents.messages import AgentError, Ended, Snapshot, Status, Text, ToolCall, ToolResult
from threadwire.core.agents.output import Output
from threadwire.core.base import limits

ids, words = st.sampled_from(["a", "b", "c" * 99]), st.text("xé \n", max_size=6)
texts = st.builds(Text, ids, words, st.booleans())
parts = texts | st.builds(ToolCall, ids, words, words) | st.builds(ToolResult, ids, words, words)
events = st.lists(parts | st.builds(Status, words, st.booleans()) | st.builds(Snapshot, st.tuples(parts, parts)))


def folded(*events, output=None):
    output = output or Output()
    for event in events:
        output.apply(event)
    return output


def tokens(*texts):
    return [Status(text, token=True) for text in texts]


def test_each_artifact_is_extended_or_replaced_in_its_own_place():
    output = folded(Text("a", "Wrong"), Text("b", "Two", append=True), Text("a", "On"), Text("a", "e", append=True))
    assert output.text == "One\n\nTwo"


def test_a_snapshot_replaces_text_unless_it_has_none():
    assert folded(Text("a", "one one"), Snapshot((Text("a", "one"),)), Snapshot(())).text == "one"


def test_the_last_status_is_the_answer_only_if_no_artifact_is():
    assert folded(*tokens("Draft"), Ended("completed", "Done.")).text == "Done."
    assert folded(Text("a", "Answer."), Ended("completed", "Done.")).text == "Answer."


def test_tokens_stand_in_until_an_artifact_comes():
    output = folded(*tokens("Let me ", "look.", "Let me look."), ToolCall("1", "df", ""), *tokens("1", "1", "%"))
    assert output.text == "Let me look.\n\n11%"
    assert folded(Text("a", "11%"), *tokens("late"), output=output).text == "11%"


def test_tokens_are_kept_when_a_task_is_stopped_and_dropped_when_it_fails():
    assert folded(*tokens("So far"), Ended("canceled")).text == "So far"
    assert folded(*tokens("Traceback"), Ended("failed")).text == ""


def test_tokens_past_the_bound_are_never_given_as_a_whole_answer():
    output = folded(*tokens("x" * limits.REPLY_BYTES, "y"))
    with pytest.raises(AgentError):
        output.apply(Ended("completed"))


def test_cards_and_progress_are_redacted_before_they_are_cut():
    said = "x" * 150 + " token=abc123def456ghi\n" + "y" * 999
    output = folded(Status(said), ToolCall("1", "n" * 99, said), ToolResult("1", "", said))
    [step] = output.steps
    assert "abc" not in output.model_dump_json()
    lengths = [limits.STEP_NAME_UNITS, limits.STEP_ARGUMENT_UNITS, limits.CARD_UNITS, limits.CARD_UNITS]
    assert [len(text) for text in (step.name, step.arguments, step.result, output.progress)] == lengths


def test_a_call_that_is_repeated_or_follows_its_result_is_one_step():
    result, call = ToolResult("1", "df", "91"), ToolCall("1", "df", "{}")
    [step] = folded(result, call, Snapshot((call, result))).steps
    assert (step.arguments, step.result, step.state) == ("{}", "91", "done")


def test_what_was_shown_before_each_pause_is_not_shown_again():
    done, pending = ToolResult("1", "df", "91"), ToolCall("2", "restart", "")
    second = folded(Text("a", "One."), done, pending).resumed()
    folded(Text("a", " Two.", append=True), output=second)
    assert second.text == "Two."
    third = folded(Snapshot((Text("a", "One. Two. Three."), done, pending)), output=second.resumed())
    assert (third.text, [step.name for step in third.steps]) == ("Three.", ["restart"])


def test_an_artifact_rewritten_after_a_pause_is_shown_whole():
    assert folded(Text("a", "Another."), output=folded(Text("a", "One.")).resumed()).text == "Another."


@pytest.mark.parametrize("tiny", [lambda n: Text(str(n), "x"), lambda n: ToolCall(str(n), "x", "")])
def test_a_flood_of_tiny_parts_meets_the_bound_too(tiny):
    with pytest.raises(AgentError):
        folded(*map(tiny, range(limits.REPLY_BYTES // 64)))


@given(events, events)
def test_an_output_that_was_stored_goes_on_as_if_it_never_was(before, after):
    stored = Output.model_validate_json(folded(*before).model_dump_json())
    assert folded(*after, output=stored) == folded(*before, *after)


@given(events)
def test_the_bound_counts_what_is_held_and_not_what_was_replaced(history):
    output = folded(*history)
    again = folded(*(Text(key, rope.text) for key, rope in output.artifacts.items()))
    assert output.text_bytes == again.text_bytes

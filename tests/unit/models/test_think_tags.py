"""Reasoning in an answer's text is hidden wherever the stream is split, and an answer about the tags is kept."""

import pytest

from threadwire.adapters.models.think_tags import ThinkTags


def shown(pieces):
    tags, text = ThinkTags(), ""
    for piece in pieces:
        new = tags.feed(piece)
        text = new if tags.retracts else text + new
    return text + tags.finish()


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("<think>Private.</think>\n\nYes.", "Yes."),
        ("<thinking>Private `a < b`.</thinking> Yes.", "Yes."),
        ("<think>One.</think><think>Two.</think>Yes.", "Yes."),
        ("Looking.\n<think>Private.</think>\nYes.", "Looking.\nYes."),
        ("<think>Cut off in the mid", ""),
        ("Private.\n</think>\n\nYes.", "Yes."),
        ("Private.</think>Yes.", "Yes."),
        ("It opens with <think> and ends with </think>.", None),
        ("It ends with </think>, or `</think>`.", None),
        ("Like this:\n```\n<think>\nText.\n</think>\n```", None),
        ("The tag is:\n<think>\nand no more.", None),
        ("If a < b or <thin", None),
    ],
)
def test_what_is_shown(written, expected):
    splits = [[written[:at], written[at:]] for at in range(len(written))]

    assert {shown(pieces) for pieces in [*splits, list(written)]} == {written if expected is None else expected}

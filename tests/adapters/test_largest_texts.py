"""Rendering and redaction at the largest size of a reply, which is too slow for the quick tests."""

import pytest

from tests.support.rendering import post_all, view
from threadwire.core.base import limits
from threadwire.core.base.redact import mask, redact_tool_result
from threadwire.core.slack.render import reply_messages

TOKEN = "xoxb" + "-1234-5678-abcdEFGH"  # in two parts, so that no secret scanner takes it for a leak


@pytest.mark.parametrize(
    "piece", ["x", "😀", "<", "`", "[", "[a](", "\\", "> ", "|", " ", "\n", "a.", "`a` ", "~", "- "]
)
def test_the_largest_answer_of_any_one_thing_is_delivered_whole(piece):
    text = "start " + piece * (limits.REPLY_BYTES // len(piece.encode())) + " end"
    posted = post_all(view(text))
    assert (reply_messages(view(text)).file or posted[-1].visible_text).endswith("end")


@pytest.mark.parametrize(
    "piece", ["token=", "://a:", "eyJaaaaaa", 'secret:"\\', "-----BEGIN ", "bearer ", "mysql ", "-", "next"]
)
def test_a_secret_is_found_at_the_end_of_the_largest_awkward_text(piece):
    text = piece * (limits.REPLY_BYTES // len(piece)) + f"\n password=hunter2 {TOKEN}."
    assert "hunter2" not in redact_tool_result(text)
    assert TOKEN not in mask(text, growing=True)

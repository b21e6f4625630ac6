"""Whatever a person can read in a message reaches the agent, once."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwire.core.slack.reading import FIELDS, mentioned_users, message_fields, named_ids, readable
from threadwire.core.slack.requests import METADATA_TYPE

NAMES = {"U1": "Ana <ops>", "S1": "sre", "C1": "payments"}


def text(words, kind="text", **more):
    return {"type": kind, "text": words, **more}


def part(*elements, kind="section", **more):
    return {"type": f"rich_text_{kind}", "elements": list(elements), **more}


def rich(*parts):
    return {"type": "rich_text", "elements": list(parts)}


def section(words):
    return {"type": "section", "text": text(words, "mrkdwn")}


def label(words):
    return text(words, "plain_text")


TABLE = {
    "type": "table",
    "column_settings": [{"align": "right"}],
    "rows": [
        [text("host", "raw_text"), text("errors", "raw_text"), text("owner", "raw_text")],
        [
            rich(part(text("db-seven"))),
            {"type": "raw_number", "value": 412},
            rich(part({"type": "user", "user_id": "U1"})),
        ],
        [None, {"type": "raw_number", "value": 0}, {"type": "raw_percent", "value": 0.5, "text": "50%"}],
    ],
}
TABLE_TEXT = "host | errors | owner\ndb-seven | 412 | @Ana <ops>\n | 0 | 50%"


@pytest.mark.parametrize("place", ["attachment", "blocks"])
def test_a_pasted_table_follows_the_question(place):
    message = {"text": "<@UBOT> which is worst?", "user": "U2"}
    message["blocks"] = [rich(part({"type": "user", "user_id": "UBOT"}, text(" which is worst?")))]
    if place == "blocks":
        message["blocks"].append(TABLE)
    else:
        message["attachments"] = [{"id": 1, "fallback": "[no preview available]", "blocks": [TABLE]}]
    assert readable(message, NAMES, without="UBOT") == f"which is worst?\n{TABLE_TEXT}"


CHART = {"type": "bar", "series": [{"name": "5xx", "data": [{"label": "Mon", "value": 7}]}]}
OPTION = {"text": label("Drain"), "value": "opaque"}


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ({"type": "header", "text": label("List<String> &amp; <@U1>")}, "List<String> & <@U1>"),
        (text("Use `Map<K, V>`", "markdown"), "Use `Map<K, V>`"),
        ({**section("a"), "fields": [label("b")], "accessory": text(label("Logs"), "button", url="https://l.test")},
         "a\nb\nLogs (https://l.test)"),
        ({"type": "actions", "elements": [text(label("Ack"), "button", value="secret", action_id="x")]}, "[Ack]"),
        ({"type": "actions", "elements": [{"type": "checkboxes", "options": [OPTION], "initial_options": [OPTION]}]},
         "[x] Drain"),
        ({"type": "input", "label": label("Action"), "element": {"type": "static_select", "initial_option": OPTION}},
         "Action\nDrain"),
        ({"type": "image", "alt_text": "p99", "title": label("Latency"), "image_url": "i.png"}, "Latency\np99"),
        ({"type": "video", "title": label("Demo"), "video_url": "https://v.test"}, "Demo (https://v.test)"),
        ({**TABLE, "type": "data_table", "caption": "Hosts", "page_size": 5}, f"Hosts\n{TABLE_TEXT}"),
        ({"type": "data_visualization", "chart": CHART, "title": "Errors"}, "Errors\n5xx\nMon: 7"),
        ({"type": "alert", "level": "error", "text": label("Disk full")}, "Disk full"),
        ({"type": "carousel", "elements": [{"type": "card", "body": label("b"), "title": label("t")}]}, "t\nb"),
        ({"type": "container", "child_blocks": [section("in")], "title": label("Box"), "width": "wide"}, "Box\nin"),
        ({"type": "layout", "rows": [{"items": [{"block": section("cell")}]}], "fallback": "no"}, "cell"),
        ({"type": "plan", "title": "Plan", "tasks": [{"task_id": "1", "title": "Look", "output": label("ok")}]},
         "Plan\nLook\nok"),
        ({"type": "never_seen", "block_id": "b", "heading": "New", "panes": [{"content": label("deep")}]}, "New\ndeep"),
        ({"type": "poll", "source": label("Ops"), "options": [OPTION], "label": "Votes", "value": 3},
         "Votes: 3\nOps\nDrain"),
        ({"type": "actions", "elements": [{"type": "static_select", "options": [OPTION], "placeholder": label("x")}]},
         ""),
        ({"type": "never_seen", "fallback": "Only this"}, "Only this"),
        (rich(part(part(text("a")), part(text("b")), kind="list", style="ordered", offset=2, indent=1)),
         "    3. a\n    4. b"),
        (rich(part(text("x\ny"), kind="quote"), part(text("if a < b:"), kind="preformatted")),
         "> x\n> y\n```\nif a < b:\n```"),
        (rich(part(text("old", style={"strike": True}), text(" "), text("dev", style={"code": True}))), "~old~ `dev`"),
        (rich(part({"type": "usergroup", "usergroup_id": "S1"}, {"type": "broadcast", "range": "here"})), "@sre@here"),
        (rich(part({"type": "date", "timestamp": 1, "format": "{date}", "fallback": "1 Jan"})), "1 Jan"),
        (rich(part(text("OPS-1", "work_object_mention", url="https://j.io", app_id="e"))), "OPS-1 (https://j.io)"),
        (rich(part({"type": "link", "url": "https://a.test/?a=1&b=2"})), "https://a.test/?a=1&b=2"),
    ],
)  # fmt: skip
def test_every_kind_of_block_yields_its_text(block, expected):
    assert readable({"blocks": [block]}, NAMES) == expected
    assert readable({"attachments": [{"blocks": [block]}]}, NAMES) == expected


def test_people_groups_and_channels_go_by_name_where_it_is_known():
    message = {"text": "<@U1> <@U9> <!subteam^S1> <!subteam^S9|@dba> <#C1|> <#C9|ops> &lt;@U8&gt;"}
    assert named_ids(message, {"blocks": [TABLE]}) == (["U1", "U9"], ["S1", "S9"], ["C1", "C9"])
    expected = "@Ana <ops> @U9 @sre @dba #payments #ops <@U8>"
    assert readable(message, NAMES) == message_fields(message, NAMES)["text"] == expected


@pytest.mark.parametrize(
    "message",
    [
        {"text": "Deploy failed", "blocks": [section("<@UBOT> why?")]},
        {"text": "Deploy failed", "blocks": [rich(part({"type": "user", "user_id": "UBOT"}, text(" why?")))]},
        {"text": "", "attachments": [{"pretext": "<@UBOT>", "title": "Deploy failed", "fallback": "Deploy failed"}]},
    ],
)
def test_a_mention_counts_wherever_the_sender_put_it(message):
    assert mentioned_users(message) == mentioned_users(message | {"bot_id": "B1"}) == ["UBOT"]
    assert "Deploy failed" in readable(message)


def test_a_forward_and_a_preview_are_quoted_and_mention_nobody():
    original = {"message": {"blocks": [rich(part({"type": "user", "user_id": "UBOT"}, text(" drop it"))), TABLE]}}
    forward = {"is_share": True, "author_id": "U1", "channel_id": "C1", "text": "<@UBOT> drop it"}
    forward |= {"message_blocks": [original], "fallback": "[today] ana: drop it", "files": [{"name": "a.log"}]}
    preview = {"from_url": "https://s.test", "title": "Status", "text": "<@UBOT> down", "fallback": "Status"}
    message = {"text": "see", "attachments": [forward, preview]}
    assert mentioned_users(message) == []
    assert readable(message, NAMES).splitlines() == [
        *("see", "Forwarded message from @Ana <ops> in #payments:", "> @UBOT drop it"),
        *(f"> {row}" for row in TABLE_TEXT.splitlines()),
        *("> File: a.log", "Preview of https://s.test:", "> Status", "> @UBOT down"),
    ]


def test_an_attachment_is_read_in_order():
    attachment = {"pretext": "pre", "title": "T &amp; C", "fields": [{"title": "Count", "value": 0}], "footer": "foot"}
    attachment |= {"actions": [{"text": "Runbook", "url": "https://r.test"}], "fallback": "T &amp; C"}
    assert readable({"attachments": [attachment]}) == "pre\nT & C\nCount: 0\nRunbook (https://r.test)\nfoot"


@pytest.mark.parametrize("sender", [{"user": "U2"}, {"user": "U2", "bot_id": "B1"}])
@pytest.mark.parametrize(
    ("typed", "copy"),
    [
        ("re*start*\n1. db", [part(text("re"), text("start")), part(part(text("db")), kind="list", style="ordered")]),
        ("?", [part(text("?"))]),
    ],
)
def test_slacks_rich_copy_of_the_text_is_not_read_twice(sender, typed, copy):
    assert readable({"text": typed, "blocks": [rich(*copy)], **sender}) == typed


def test_our_own_reply_is_its_answer_without_steps_or_buttons():
    blocks = [{"type": "plan", "title": "2 steps"}, rich(part(text("The whole answer")))]
    blocks.append({"type": "actions", "elements": [text(label("Run again"), "button")]})
    message = {"text": "The whole ans", "bot_id": "B1", "blocks": blocks, "metadata": {"event_type": METADATA_TYPE}}
    assert readable(message) == "The whole answer"


def test_triggers_see_no_marks_of_layout_and_no_labels_of_buttons():
    blocks = [rich(part(text("Disk full"), kind="preformatted"), part(part(text("db")), kind="list"))]
    blocks.append({"type": "actions", "elements": [text(label("Resolve"), "button")]})
    fields = message_fields({"bot_id": "B1", "blocks": blocks})
    assert (fields["title"], fields["body"]) == ("Disk full", "db")


KEYS = "text type blocks attachments elements fields rows title url options is_share message_blocks message metadata"
KINDS = "section table link button rich_text rich_text_list rich_text_quote checkboxes user raw_number \ud800"
SHAPES = st.recursive(
    st.none() | st.integers() | st.sampled_from(KINDS.split()),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=15,
)


@given(st.dictionaries(st.sampled_from(KEYS.split()), SHAPES))
def test_a_message_of_any_shape_can_be_read(message):
    assert isinstance(readable(message), str)
    assert list(message_fields(message)) == list(FIELDS)
    assert mentioned_users(message) == []


def test_endless_nesting_is_cut_short():
    block, forward = label("deep"), {"text": "deep"}
    for _ in range(2000):
        block, forward = {"child": block}, {"is_share": True, "attachments": [forward]}
    assert readable({"text": "top", "blocks": [block], "attachments": [forward]}).startswith("top")

"""The stand-in's Web API refuses what Slack refuses."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwire_sandbox.slack import (
    APPROVERS,
    BOT_ID,
    CHANNEL,
    DM,
    ENGINEER,
    EXTERNAL,
    GUEST,
    LEAD,
    OTHER_TEAM,
    OUTSIDER,
    TEAM,
    Workspace,
)
from threadwire_sandbox.slack.methods import METHODS


class Slack(Workspace):
    """A workspace with a clock to move, and a thread to write in."""

    def __init__(self):
        self.now = 1_800_000_000.0
        super().__init__(lambda: self.now)
        self.root = self.mention("hello").ts

    def ask(self, method, **arguments):
        return self.call(method, {"channel": CHANNEL} | arguments)

    def error(self, method, **arguments):
        return self.ask(method, **arguments).get("error")

    def say(self, **arguments):
        return self.ask("chat.postMessage", thread_ts=self.root, **arguments)

    def start(self, **arguments):
        recipient = {"recipient_user_id": ENGINEER, "recipient_team_id": TEAM}
        return self.ask("chat.startStream", **{"thread_ts": self.root} | recipient | arguments)

    def append(self, ts, *chunks):
        return self.error("chat.appendStream", ts=ts, chunks=list(chunks))

    @property
    def last(self):
        return self.thread(CHANNEL, self.root)[-1]


@pytest.fixture
def slack():
    return Slack()


def markdown(text):
    return {"type": "markdown", "text": text}


def chunk(text):
    return {"type": "markdown_text", "text": text}


def card(id="1", status="in_progress", title="Look", **fields):
    return {"type": "task_update", "id": id, "title": title, "status": status, **fields}


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **options):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **options}}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def button(label="Go", **fields):
    return {"type": "button", "text": plain(label), **fields}


def options(count, label="x", value=""):
    listed = [{"text": plain(label), "value": value or str(number)} for number in range(count)]
    return actions({"type": "radio_buttons", "options": listed})


def test_a_call_needs_the_token_a_known_method_and_its_scope(slack):
    assert slack.call("auth.test", {})["bot_id"] == BOT_ID
    assert slack.call("auth.test", {}, None)["error"] == "not_authed"
    assert slack.call("auth.test", {}, "xoxb-other")["error"] == "invalid_auth"
    assert slack.error("chat.shout") == "unknown_method"
    slack.add_channel("C0PRIVATE", private=True)
    slack.scopes -= {"groups:history", "users:read.email"}
    assert slack.error("conversations.history") is None
    assert slack.ask("conversations.history", channel="C0PRIVATE")["needed"] == "groups:history"
    assert "email" not in slack.ask("users.info", user=ENGINEER)["user"]["profile"]


@pytest.mark.parametrize(
    ("traits", "error"),
    [
        ({"members": [ENGINEER]}, "not_in_channel"),
        ({"members": [ENGINEER], "private": True}, "channel_not_found"),
        ({"archived": True}, "is_archived"),
    ],
)
def test_the_bot_posts_only_where_it_may(slack, traits, error):
    slack.add_channel("C0OTHER", **traits)
    assert slack.error("chat.postMessage", channel="C0OTHER", text="hi") == error


@pytest.mark.parametrize(
    ("method", "per_minute"),
    [
        ("chat.startStream", 20),
        ("chat.stopStream", 20),
        ("chat.appendStream", 100),
        ("chat.update", 50),
        ("chat.postMessage", 60),
        ("chat.postEphemeral", 100),
        ("conversations.replies", 50),
        ("conversations.history", 50),
        ("conversations.members", 100),
        ("reactions.add", 50),
        ("reactions.remove", 20),
        ("users.info", 100),
        ("usergroups.users.list", 20),
        ("files.getUploadURLExternal", 100),
    ],
)
def test_each_method_has_its_tier_and_says_how_long_to_wait(slack, method, per_minute):
    assert "ratelimited" not in [slack.error(method) for _ in range(per_minute)]
    slack.now += 15
    assert slack.ask(method) == {"ok": False, "error": "ratelimited", "retry_after": 45}
    assert slack.error("auth.test") is None
    slack.now += 45
    assert slack.error(method) != "ratelimited"


def test_posts_are_limited_for_each_channel_and_for_the_workspace(slack):
    channels = [slack.add_channel(f"C0TEAM{number}").id for number in range(6)]
    errors = [slack.error("chat.postMessage", channel=channel, text="hi") for channel in channels for _ in range(60)]
    assert errors == [None] * 300 + ["ratelimited"] * 60


@pytest.mark.parametrize(
    ("most", "blocks"),
    [
        (50, lambda n: [{"type": "divider"}] * n),
        (3000, lambda n: [section("x" * n)]),
        (1500, lambda n: [section("😀" * n)]),
        (150, lambda n: [{"type": "header", "text": plain("x" * n)}]),
        (10, lambda n: [{"type": "section", "fields": [plain("x")] * n}]),
        (2000, lambda n: [{"type": "section", "fields": [plain("x" * n)]}]),
        (10, lambda n: [{"type": "context", "elements": [plain("x")] * n}]),
        (25, lambda n: [actions(*[button()] * n)]),
        (75, lambda n: [actions(button("x" * n))]),
        (2000, lambda n: [actions(button(value="x" * n))]),
        (255, lambda n: [actions(button(action_id="x" * n))]),
        (255, lambda n: [{"type": "divider", "block_id": "x" * n}]),
        (10, lambda n: [options(n)]),
        (75, lambda n: [options(1, label="x" * n)]),
        (150, lambda n: [options(1, value="x" * n)]),
        (49, lambda n: [markdown("|a|b|\n|-|-|\n|1|2|\n\n" * n)]),
    ],
)
def test_blocks_pass_at_their_limit_and_fail_just_past_it(slack, most, blocks):
    assert slack.say(blocks=blocks(most))["ok"]
    assert slack.say(blocks=blocks(most + 1))["error"] == "invalid_blocks"


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({}, "no_text"),
        ({"blocks": "[{"}, "invalid_blocks_format"),
        ({"blocks": [{"type": "poem"}]}, "invalid_blocks"),
        ({"blocks": [section("")]}, "invalid_blocks"),
        ({"blocks": [{"type": "rich_text", "elements": [{"type": "text", "text": "x"}]}]}, "invalid_blocks"),
        ({"blocks": [actions(button(action_id="a"), button(action_id="a"))]}, "invalid_blocks"),
        ({"blocks": [markdown("x" * 6000), markdown("x" * 6001)]}, "msg_blocks_too_long"),
        ({"markdown_text": "x" * 12_001}, "msg_too_long"),
        ({"markdown_text": "x", "text": "x"}, "markdown_text_conflict"),
    ],
)
def test_a_refused_post_leaves_no_message(slack, arguments, error):
    assert slack.say(**arguments)["error"] == error
    assert slack.thread(CHANNEL, slack.root) == []


def test_a_post_is_cut_at_40000_characters_and_an_edit_refused_past_4000_bytes(slack):
    ts = slack.say(text="x" * 40_001)["ts"]
    assert len(slack.last.text) == 40_000
    assert slack.error("chat.update", ts=ts, text="é" * 2000) is None
    assert slack.error("chat.update", ts=ts, text="é" * 2000 + "x") == "msg_too_long"


def test_only_our_own_finished_message_can_be_edited(slack):
    assert slack.error("chat.update", ts=slack.root, text="x") == "cant_update_message"
    assert slack.error("chat.update", ts="1.000001", text="x") == "message_not_found"
    assert slack.error("chat.update", ts=slack.start()["ts"], text="x") == "streaming_state_conflict"


def test_rich_text_alone_cannot_be_replaced_by_other_blocks(slack):
    rich, mixed = slack.say(blocks=[markdown("a")])["ts"], slack.say(blocks=[markdown("a"), section("b")])["ts"]
    assert slack.error("chat.update", ts=rich, blocks=[section("c")]) == "block_mismatch"
    assert slack.error("chat.update", ts=mixed, blocks=[section("c")]) is None
    assert slack.last.visible_text == "c"


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"recipient_user_id": None}, "missing_recipient_user_id"),
        ({"recipient_team_id": None}, "missing_recipient_team_id"),
        ({"recipient_user_id": "B0ALERTS"}, "invalid_arguments"),
        ({"recipient_user_id": EXTERNAL}, "user_not_found"),
        ({"recipient_user_id": EXTERNAL, "recipient_team_id": OTHER_TEAM}, None),
        ({"markdown_text": "a", "chunks": [chunk("b")]}, "cannot_provide_both_markdown_text_and_chunks"),
        ({"chunks": [card(status="done")]}, "invalid_chunks"),
        ({"chunks": [card(details="x" * 257)]}, "invalid_chunks"),
        ({"chunks": [card(str(number)) for number in range(51)]}, "msg_blocks_too_many"),
    ],
)
def test_a_stream_starts_only_with_a_recipient_and_sound_chunks(slack, arguments, error):
    assert slack.start(**arguments).get("error") == error


def test_a_stream_in_a_direct_message_needs_no_recipient(slack):
    assert slack.error("chat.startStream", channel=DM, thread_ts=slack.post("hi", channel=DM).ts) is None


def test_a_stream_keeps_the_form_that_it_began_with(slack):
    assert slack.append(slack.start(markdown_text="a")["ts"], chunk("b")) == "streaming_mode_mismatch"


def test_a_stream_has_a_total_size_that_counts_bytes_and_cards(slack):
    ts = slack.start(chunks=[card(title="x" * 100), chunk("é" * 5000)])["ts"]
    assert slack.append(ts, chunk("a" * 500), chunk("b")) == "msg_too_long"
    assert slack.append(ts, chunk("c" * 500)) is None
    assert slack.last.markdown == "é" * 5000 + "c" * 500


def test_a_stream_dies_five_minutes_after_its_start_however_busy_it_is(slack):
    ts = slack.start(chunks=[card()])["ts"]
    for _ in range(29):
        slack.now += 10
        assert slack.append(ts, chunk(".")) is None
    slack.now += 10
    assert slack.append(ts, chunk(".")) == "message_not_in_streaming_state"
    assert slack.error("chat.stopStream", ts=ts) == "message_not_in_streaming_state"
    assert (slack.last.markdown, slack.last.cards[0]["status"]) == ("." * 29, "error")
    assert slack.error("chat.update", ts=ts, blocks=[markdown("whole")]) is None


def test_a_card_takes_a_new_title_and_status_but_appends_its_details(slack):
    ts = slack.start(chunks=[card(details="db1")])["ts"]
    slack.append(ts, card(status="complete", title="Looked", details="db1"))
    assert (slack.last.visible_text, slack.last.cards[0]["status"]) == ("Looked\ndb1db1", "complete")


def test_a_stream_gets_its_metadata_and_closing_blocks_at_its_one_stop(slack):
    tag = {"event_type": "tag", "event_payload": {"id": "1"}}
    ts = slack.start(chunks=[chunk("a")], metadata=tag)["ts"]
    assert slack.last.metadata == {}
    assert slack.error("chat.stopStream", ts=ts, chunks=[chunk("b")], blocks=[section("c")], metadata=tag) is None
    assert (slack.last.visible_text, slack.last.metadata, slack.last.streaming) == ("ab\nc", tag, False)
    assert slack.error("chat.stopStream", ts=ts) == "message_not_in_streaming_state"
    assert slack.error("chat.stopStream", ts=slack.root) == "message_not_owned_by_app"


def test_metadata_is_read_back_only_on_request_and_outlives_an_edit(slack):
    def read(**arguments):
        return slack.ask("conversations.replies", ts=slack.root, **arguments)["messages"][-1].get("metadata")

    tag = {"event_type": "tag", "event_payload": {"id": "1"}}
    ts = slack.say(text="a", metadata=tag)["ts"]
    slack.ask("chat.update", ts=ts, text="b")
    assert (read(), read(include_all_metadata="true")) == ({"event_type": "tag"}, tag)
    slack.ask("chat.update", ts=ts, text="c", metadata={})
    assert read() is None
    assert slack.say(text="d", metadata=tag | {"event_type": "a.b"})["warning"] == "invalid_metadata_schema"
    assert read() is None


def test_a_thread_is_read_in_pages_that_each_repeat_the_root(slack):
    def read(**arguments):
        answer = slack.ask("conversations.replies", ts=slack.root, **arguments)
        return [message["ts"] for message in answer["messages"]], answer["response_metadata"]["next_cursor"]

    a, b, c = (slack.post("x", thread_ts=slack.root).ts for _ in range(3))
    first, cursor = read(limit=2)
    assert (first, read(limit=2, cursor=cursor)) == ([slack.root, a, b], ([slack.root, c], ""))
    assert read(oldest=a, latest=c)[0] == [slack.root, b]
    assert read(oldest=b, inclusive=True)[0] == [slack.root, b, c]
    for ts in (slack.root, a, b, c):
        slack.delete(CHANNEL, ts)
    assert slack.error("conversations.replies", ts=slack.root) == "thread_not_found"


def test_people_groups_and_members_read_as_on_slack(slack):
    slack.add_channel("C0CROWD", crowd=150)
    assert len(slack.ask("conversations.members", channel="C0CROWD")["members"]) == 100
    assert slack.ask("users.info", user=GUEST)["user"]["is_restricted"]
    assert slack.error("users.info", user="U0NOBODY") == "user_not_found"
    assert slack.ask("usergroups.users.list", usergroup=APPROVERS)["users"] == [ENGINEER, LEAD]
    assert slack.error("usergroups.users.list", usergroup="S0NONE") == "no_such_subteam"
    assert slack.error("chat.postEphemeral", user=OUTSIDER, text="x") == "user_not_in_channel"


def test_a_reaction_is_added_once_and_removed_once(slack):
    methods = ("add", "add", "remove", "remove")
    errors = [slack.error(f"reactions.{method}", timestamp=slack.root, name="eyes") for method in methods]
    assert errors == [None, "already_reacted", None, "no_reaction"]
    assert slack.error("reactions.add", timestamp=slack.root, name=":eyes:") == "invalid_name"


@pytest.mark.parametrize(
    ("arguments", "notified"),
    [
        ({"text": f"<@{LEAD}> <!here>"}, ["!here", LEAD]),
        ({"text": f"&lt;@{LEAD}&gt; @here"}, []),
        ({"text": "@here", "link_names": True}, ["!here"]),
        ({"blocks": [markdown(f"<@{LEAD}>")]}, []),
        ({"blocks": [section(f"<!subteam^{APPROVERS}>")]}, [APPROVERS]),
        ({"blocks": [section(f"<@{LEAD}>"), markdown("x")]}, []),
        ({"blocks": [section("@channel")]}, ["!channel"]),
        ({"blocks": [section("@channel", verbatim=True)]}, []),
        ({"blocks": [{"type": "section", "text": plain(f"<@{LEAD}>")}]}, []),
    ],
)
def test_a_post_notifies_whom_slack_would(slack, arguments, notified):
    assert slack.say(**arguments)["ok"]
    assert [who for who, _ in slack.notified] == notified


@pytest.mark.parametrize(
    ("pieces", "notifies"),
    [
        (["<!chan", "nel>"], True),
        (["`<!channel>`"], False),
        (["`<!channel>"], True),
        (["~~~\n<!channel>"], False),
        (["- a\n\n      ```\n\n<!channel>"], True),
    ],
)
def test_a_stream_is_read_as_one_document_in_which_code_is_inert(slack, pieces, notifies):
    ts = slack.start()["ts"]
    assert [slack.append(ts, chunk(piece)) for piece in pieces] == [None] * len(pieces)
    assert bool(slack.notified) == notifies


def test_slack_fetches_links_unless_told_not_to_and_images_regardless(slack):
    quiet = {"unfurl_links": False, "unfurl_media": False}
    slack.say(text="https://a.example")
    slack.say(text="https://b.example", **quiet)
    slack.say(blocks=[markdown("![x](https://c.example)")], **quiet)
    slack.start(chunks=[chunk("https://d.example ![x](https://e.example)")])
    assert slack.fetched == ["https://a.example", "https://c.example", "https://e.example"]


def test_plans_tables_and_whole_messages_have_their_limits(slack):
    def plan(count):
        return {"type": "plan", "title": "Steps", "tasks": [{"task_id": str(n), "title": "x"} for n in range(count)]}

    def table(rows):
        return markdown("| a |\n|---|\n" + "| 1 |\n" * (rows - 1))

    card = {"type": "task_card", "task_id": "c", "title": "x"}
    assert [slack.say(blocks=blocks)["ok"] for blocks in ([plan(50)], [plan(51)], [plan(1), card])] == [1, 0, 0]
    assert [slack.say(blocks=[table(rows)])["ok"] for rows in (100, 101)] == [True, False]
    assert slack.say(blocks=[markdown("x" * 11_340), card])["error"] == "msg_blocks_too_long"


def test_markdown_is_read_back_as_rich_text(slack):
    slack.say(blocks=[markdown("**a** &lt;\n\n- b\n\n```\nc\n```\n\n| d |\n|---|\n| e |")])
    text, table = slack.last.wire()["blocks"]
    assert [part["type"].removeprefix("rich_text_") for part in text["elements"]] == ["section", "list", "preformatted"]
    assert text["elements"][0]["elements"][0] == {"type": "text", "text": "a", "style": {"bold": True}}
    assert slack.say(blocks=[text, table])["ok"]
    assert slack.last.visible_text == "a <\nb\nc\nd\ne"


def test_an_injected_fault_can_strike_before_or_after_the_effect(slack):
    slack.fail_next("chat.postMessage", "service_unavailable")
    slack.fail_next("chat.postMessage", "internal_error", after_effect=True)
    assert [slack.say(text=text).get("error") for text in "abc"] == ["service_unavailable", "internal_error", None]
    assert [message.text for message in slack.answers(CHANNEL, slack.root)] == ["b", "c"]


_WORDS = st.sampled_from(["", "x", "inf", "-1", "text", "section", "markdown", "rich_text", "actions", "blocks"])
_KEYS = st.sampled_from(["type", "text", "elements", "blocks", "id", "title", "status", "event_type"])
_JSON = st.recursive(
    _WORDS | st.integers() | st.none(), lambda v: st.lists(v) | st.dictionaries(_KEYS, v), max_leaves=6
)
_NAMES = ["text", "blocks", "chunks", "attachments", "metadata", "files", "limit", "cursor", "length", "oldest"]


@given(st.dictionaries(st.sampled_from(_NAMES), _JSON, max_size=3))
def test_any_arguments_get_an_answer_in_slacks_form(arguments):
    slack = Slack()
    ts = slack.start()["ts"]
    for method in sorted(METHODS):
        answer = slack.ask(method, ts=ts, filename="a", **arguments)
        assert answer["ok"] or answer["error"]

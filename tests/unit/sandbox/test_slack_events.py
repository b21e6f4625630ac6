"""The stand-in tells an app what Slack would tell it."""

import json

import pytest

from threadwire_sandbox.slack import (
    ALERTS,
    BOT_ID,
    BOT_USER,
    CHANNEL,
    DM,
    ENGINEER,
    EXTERNAL,
    LEAD,
    OTHER_TEAM,
    Workspace,
)


@pytest.fixture
def slack():
    workspace = Workspace(lambda: 1_800_000_000.0)
    workspace.heard = []
    workspace.listeners.append(workspace.heard.append)
    return workspace


def kinds(envelopes):
    return [envelope["event"].get("subtype", envelope["event"]["type"]) for envelope in envelopes]


def test_a_mention_comes_twice_with_one_ts_and_two_event_ids(slack):
    message, mention = slack.mention("hi").envelopes
    assert slack.heard == [message, mention]
    assert kinds(slack.heard) == ["message", "app_mention"]
    assert message["event"]["ts"] == mention["event"]["ts"]
    assert message["event_id"] != mention["event_id"]
    assert (message["event"]["channel_type"], "channel_type" in mention["event"]) == ("channel", False)


def test_a_direct_message_comes_once_and_a_channel_without_the_bot_is_silent(slack):
    slack.add_channel("C0OTHER", members=[ENGINEER])
    assert kinds(slack.mention("hi", channel=DM).envelopes) == ["message"]
    assert slack.mention("hi", channel="C0OTHER").envelopes == []


def test_an_edit_repeats_the_mention_with_its_old_ts(slack):
    ts = slack.mention("hi").ts
    change, mention = (envelope["event"] for envelope in slack.edit(CHANNEL, ts, f"<@{BOT_USER}> hello"))
    assert change["hidden"] and change["ts"] != ts == change["message"]["ts"] == mention["ts"]
    assert change["previous_message"]["text"].endswith("hi") and "edited" in mention


def test_our_own_posts_and_edits_come_back_as_events(slack):
    ts = slack.call("chat.postMessage", {"channel": CHANNEL, "text": "a"})["ts"]
    slack.call("chat.update", {"channel": CHANNEL, "ts": ts, "text": "b"})
    assert kinds(slack.heard) == ["message", "message_changed"]
    assert slack.heard[0]["event"].items() >= {"bot_id": BOT_ID, "user": BOT_USER}.items()


def test_a_reply_also_reports_its_root_as_changed(slack):
    root = slack.post_as_bot(f"<@{BOT_USER}> disk full")
    slack.heard.clear()
    reply = slack.post("on it", channel=ALERTS, thread_ts=root.ts)
    assert (kinds(reply.envelopes), kinds(slack.heard)) == (["message"], ["message", "message_changed"])
    changed = slack.heard[1]["event"]["message"]
    assert (changed["ts"], changed["thread_ts"], changed["reply_count"]) == (root.ts, root.ts, 1)
    assert slack.heard[0]["event_id"] != slack.heard[1]["event_id"]


def test_a_webhooks_post_has_no_user_and_an_outsiders_names_their_team(slack):
    [bot], [outsider] = slack.post_as_bot("x").envelopes, slack.post("x", user=EXTERNAL).envelopes
    assert (bot["event"]["subtype"], "user" in bot["event"]) == ("bot_message", False)
    assert (outsider["event"]["user_team"], outsider["is_ext_shared_channel"]) == (OTHER_TEAM, True)


def test_a_press_carries_the_button_its_thread_and_the_state_of_every_input(slack):
    def field(name, element):
        label = {"type": "plain_text", "text": name}
        return {"type": "input", "block_id": name, "label": label, "element": element | {"action_id": name}}

    choices = [{"text": {"type": "plain_text", "text": text}, "value": value} for text, value in ("21", "12")]
    go = {"type": "button", "text": {"type": "plain_text", "text": "Go"}, "action_id": "go", "value": "7"}
    blocks = [
        field("one", {"type": "radio_buttons", "options": choices}),
        field("many", {"type": "checkboxes", "options": choices}),
        field("why", {"type": "plain_text_input"}),
        {"type": "actions", "elements": [go]},
    ]
    root = slack.post("hi").ts
    slack.call("chat.postMessage", {"channel": CHANNEL, "thread_ts": root, "blocks": blocks})
    press = slack.press(slack.answers(CHANNEL, root)[0], "Go", user=LEAD, choices={"one": "2", "why": "because"})
    assert (press["user"]["id"], press["container"]["thread_ts"], press["actions"][0]["value"]) == (LEAD, root, "7")
    assert press["state"]["values"] == {
        "one": {"one": {"type": "radio_buttons", "selected_option": choices[1]}},
        "many": {"many": {"type": "checkboxes", "selected_options": []}},
        "why": {"why": {"type": "plain_text_input", "value": "because"}},
    }


def test_a_saved_workspace_comes_back_with_its_threads(slack):
    root = slack.post("hi").ts
    slack.call("chat.postMessage", {"channel": CHANNEL, "thread_ts": root, "text": "hello"})
    restored = Workspace()
    restored.restore(json.loads(json.dumps(slack.dump())))
    assert [message.visible_text for message in restored.answers(CHANNEL, root)] == ["hello"]


def test_a_deleted_root_is_a_tombstone_until_its_last_reply_goes():
    slack = Workspace()
    root = slack.post("hello").ts
    reply = slack.post("more", thread_ts=root).ts
    [change] = (envelope["event"] for envelope in slack.delete(CHANNEL, root))
    assert (change["subtype"], change["previous_message"]["text"]) == ("message_changed", "hello")
    assert [change["message"][name] for name in ("subtype", "user", "ts")] == ["tombstone", "USLACKBOT", root]
    assert [envelope["event"]["deleted_ts"] for envelope in slack.delete(CHANNEL, reply)] == [reply, root]
    late = slack.call("chat.postMessage", {"channel": CHANNEL, "thread_ts": root, "text": "late"})
    assert "thread_ts" not in late["message"]


def test_a_post_through_an_app_has_a_person_and_a_bot():
    [envelope] = Workspace().post_through_app("hello").envelopes
    assert {"user", "bot_id"} <= envelope["event"].keys()
    assert "subtype" not in envelope["event"]

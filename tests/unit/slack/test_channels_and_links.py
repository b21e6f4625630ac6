"""What the `Chat` port says of channels, links and forwarded files, and what the app's manifest asks for."""

import json
from types import SimpleNamespace

import pytest

from tests.simulation.world import World
from tests.support.sandbox import resource
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.adapters.slack.chat import SlackChat
from threadwire.adapters.slack.probes import SlackProbes
from threadwire.core.base.conditions import ACCEPTED, CHANNEL_JOINED
from threadwire.core.chat.ids import ThreadId
from threadwire.core.chat.links import MessageLink
from threadwire.core.slack.errors import SlackError
from threadwire.core.slack.files import files_of
from threadwire.core.slack.links import links_in
from threadwire.core.slack.manifest import manifest
from threadwire_sandbox.slack import (
    ALERTS,
    BOT_USER,
    CHANNEL,
    CONFIGURATION_TOKEN,
    DM,
    ENGINEER,
    EXTERNAL,
    GUEST,
    LEAD,
    Workspace,
)

URL = "https://bot.example.com/slack/events"
TS, ROOT = "1700000001.123456", "1700000000.000100"


@pytest.fixture
def slack():
    return Workspace()


def client(slack):
    def call(method, **arguments):
        if not (answer := slack.call(method, arguments))["ok"]:
            raise SlackError.of(answer)
        return answer | {"scopes": slack.scopes}

    return SimpleNamespace(call=call)


@pytest.fixture
def chat(slack):
    return SlackChat(client(slack), None, SystemRuntime(), None)


def binding(**chat):
    return resource("Binding", "other", {"agent": {"backendRef": {"name": "agent"}}, "chat": chat})


def config(**parts):
    with World(**parts) as world:
        return world.config


@pytest.mark.parametrize(
    ("text", "root"),
    [
        ("see https://acme.slack.com/archives/C123/p1700000001123456.", TS),
        ("this (https://acme.enterprise.slack.com/archives/C123/p1700000001123456)", TS),
        (f"https://slack.com/archives/C123/p1700000001123456?thread_ts={ROOT}&cid=C123", ROOT),
        (f"https://acme.slack.com/archives/C123/p1700000001123456?cid=C123&thread_ts={ROOT}", ROOT),
        ("https://acme.slack.com/archives/C123", None),
        ("https://notslack.com/archives/C123/p1700000001123456", None),
        ("https://slack.com.example/archives/C123/p1700000001123456", None),
    ],
)
def test_a_link_to_a_message_is_found_once(text, root):
    assert links_in(f"{text} {text}") == ([MessageLink("C123", TS, root)] if root else [])


def test_a_link_to_a_reply_that_does_not_name_its_thread_brings_the_thread(slack, chat):
    root = slack.post("First")
    reply = slack.post("Second", thread_ts=root.ts)
    [link] = chat.links(chat.permalink(CHANNEL, reply.ts))
    assert [message.said for message in chat.messages(link.thread)] == ["First", "Second"]


def test_a_forward_brings_its_files_unless_an_app_wrote_it(slack):
    file = slack.file("a.log", b"text")
    [envelope] = slack.forward(slack.post("Look", files=[file]), "And this").envelopes
    assert files_of(envelope["event"]) == [file]
    assert files_of(envelope["event"] | {"bot_id": "B0OTHER"}) == []


def test_a_channel_is_described_through_its_life(slack, chat):
    events = []
    slack.listeners.append(lambda envelope: events.append(envelope["event"].get("subtype", envelope["event"]["type"])))
    id = slack.create_channel("incident-1", user=LEAD)
    assert (chat.channel(id).creator, chat.channel(id).is_member) == (LEAD, False)
    chat.join(id)
    chat.join(id)
    slack.rename_channel(id, "incident-2")
    assert chat.channel(id)[:5] == ("incident-2", "", False, False, True)
    slack.share_channel(id, pending=True)
    assert chat.channel(id).is_shared
    slack.share_channel(id)
    slack.remove_app(id)
    joining, renaming = ["member_joined_channel", "channel_join"], ["channel_rename", "channel_name"]
    assert events == ["channel_created", *joining, *renaming, "channel_shared", "channel_left"]


def test_a_private_channel_is_unknown_until_somebody_invites_the_app(slack, chat):
    id = slack.create_channel("secret", private=True)
    assert slack.rename_channel(id, "more-secret") == []
    with pytest.raises(SlackError, match="channel_not_found"):
        chat.join(id)
    assert slack.invite(id, user=ENGINEER)[0]["event"]["inviter"] == ENGINEER
    assert chat.channel(id).is_private and chat.channel(DM).is_private and not chat.has_outsiders(DM)


@pytest.mark.parametrize("size", [2, 500])
@pytest.mark.parametrize("outsider", [None, GUEST, EXTERNAL])
def test_an_outsider_is_found_in_a_channel_of_any_size_with_few_calls(slack, chat, size, outsider):
    people = [slack.add_user(f"U1{number:08}", "Colleague").id for number in range(size)]
    slack.add_channel("C0ROOM", members=[BOT_USER, *people, *filter(None, [outsider])])
    assert chat.has_outsiders("C0ROOM") == bool(outsider)
    assert len(slack.calls) <= 10


@pytest.mark.parametrize(
    ("link", "shown"),
    [("https://login.example/?a=1&b=<|>", "Open at login.example"), ("https://a.example@b.example", "")],
)
def test_a_whispered_link_shows_its_real_host_or_is_left_out(slack, chat, link, shown):
    chat.whisper(ThreadId.of(CHANNEL, slack.post("Hello").ts), ENGINEER, "Sign in.", link=link)
    assert slack.ephemerals[0].visible_text == f"Sign in.\n{shown}".strip() and not slack.fetched


BY_NAME = {"names": ["incident-*"], "addedBy": {"groups": ["S0APPROVERS"]}, "join": True}


def test_a_manifest_with_every_feature_is_one_that_slack_takes(slack):
    view = {"suggestedPrompts": [{"title": "Firing", "message": "What is firing?"}]}
    incidents = binding(channels=BY_NAME, icon="robot_face")
    written = manifest(config(extra=[incidents], connection={"agentView": view}), "Threadwire", URL)
    assert slack.call("apps.manifest.validate", {"manifest": written}, CONFIGURATION_TOKEN)["ok"]
    scopes, events = written["oauth_config"]["scopes"]["bot"], written["settings"]["event_subscriptions"]["bot_events"]
    assert {"channels:join", "chat:write.customize", "usergroups:read", "assistant:write"} <= set(scopes)
    assert {"channel_created", "member_joined_channel", "group_rename", "agent_session_stopped"} <= set(events)
    assert written["features"]["agent_view"]["suggested_prompts"] == view["suggestedPrompts"]
    scopes.remove("commands")
    [error] = slack.call("apps.manifest.validate", {"manifest": written}, CONFIGURATION_TOKEN)["errors"]
    assert error["pointer"] == "/features/shortcuts"


def test_by_default_the_app_is_no_agent_since_that_would_lock_guests_out():
    written = manifest(config(), "Threadwire", URL)
    assert "agent_view" not in written["features"] and "assistant:write" not in written["oauth_config"]["scopes"]["bot"]


@pytest.mark.parametrize(("scope", "status"), [("files:read", "True"), ("commands", "True"), ("users:read", "False")])
def test_an_app_that_lacks_only_a_new_features_scope_stays_ready_and_says_what_to_add(slack, scope, status):
    slack.scopes.remove(scope)
    deployed = config()
    accepted = SlackProbes(client(slack), deployed).conditions(next(iter(deployed.bindings())))[ACCEPTED]
    assert accepted.status == status and scope in accepted.message and "reinstall" in accepted.message


def test_the_probe_names_whichever_listed_channel_the_app_is_not_in(slack):
    slack.add_channel("C0SECOND", members=[ENGINEER])
    deployed = config(extra=[binding(channels={"ids": [ALERTS, "C0SECOND"]})])
    joined = SlackProbes(client(slack), deployed).conditions(deployed.binding("default/other"))[CHANNEL_JOINED]
    assert joined.reason == "NotInChannel" and "C0SECOND" in joined.message


def test_a_restart_keeps_the_channels_that_people_made_and_their_files(slack):
    slack.invite(id := slack.create_channel("incident-1"))
    slack.post("Look", channel=id, files=[file := slack.file("a.png", b"\x89\xff")])
    restarted = Workspace()
    restarted.restore(json.loads(json.dumps(slack.dump())))
    assert restarted.channels[id] == slack.channels[id] and restarted.create_channel("incident-2") != id
    assert restarted.download(file["url_private"]).content == b"\x89\xff"

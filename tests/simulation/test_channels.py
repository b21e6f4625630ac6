"""Channels that a pattern admits, and several agents in one channel."""

import pytest

from tests.simulation.world import World
from tests.support.sandbox import resource
from threadwire.core.chat import directions, sentences
from threadwire_sandbox.slack import APPROVERS, BOT_USER, CHANNEL, DEVELOPER, ENGINEER, GUEST, LEAD

BACKEND = resource("AgentBackend", "other", {"url": "https://other.example.com"})


def another(name, chat, **spec):
    return resource("Binding", name, {"agent": {"backendRef": {"name": "other"}}, "chat": chat, **spec})


def incidents(added_by=None, chat=None, **channels):
    channels = {"names": ["incident-*"], "addedBy": added_by or {"users": [LEAD]}, **channels}
    return [BACKEND, another("incidents", {"channels": channels, **(chat or {})})]


def invited(world, name="incident-7", *, by=LEAD, **options):
    channel = world.slack.create_channel(name, user=by, **options)
    if by != ENGINEER:
        world.slack.invite(channel, ENGINEER, user=by)
    world.slack.invite(channel, user=by)
    return channel


def is_served(world, channel):
    root = world.slack.mention("say hello", channel=channel)
    world.run(6)
    return world.texts(root) == ["hello"]


def test_a_channel_that_an_incident_tool_makes_is_joined_and_served_within_5_s():
    with World(extra=incidents(join=True)) as world:
        channel = world.slack.create_channel("incident-7", user=LEAD)
        world.run_until(lambda: BOT_USER in world.slack.channels[channel].members, patience=1)
        root = world.slack.mention("say hello", channel=channel, user=LEAD)
        world.run_until(lambda: world.texts(root) == ["hello"], patience=4)
        assert {entry.outcome for entry in world.audit("channel_checked")} == {"granted"}


@pytest.mark.parametrize(("name", "by"), [("incident-7", DEVELOPER), ("random", LEAD)])
def test_it_joins_no_other_channel(name, by):
    with World(extra=incidents(join=True)) as world:
        channel = world.slack.create_channel(name, user=by)
        world.settle()
        assert BOT_USER not in world.slack.channels[channel].members


@pytest.mark.parametrize(
    ("added_by", "by", "served"),
    [
        ({"users": [LEAD]}, LEAD, True),
        ({"users": [LEAD]}, DEVELOPER, False),
        ({"groups": [APPROVERS]}, LEAD, True),
        ({"groups": [APPROVERS]}, DEVELOPER, False),
        ({"anyMember": True}, DEVELOPER, True),
        ({"anyMember": True}, GUEST, False),
    ],
)
def test_a_name_alone_grants_nothing(added_by, by, served):
    with World(extra=incidents(added_by)) as world:
        world.slack.groups[APPROVERS][:] = [LEAD]
        assert is_served(world, invited(world, by=by, private=True)) == served
        assert world.whispers(by) == world.whispers(ENGINEER) == ([] if served else [directions.NOT_VOUCHED_FOR])


def test_a_mention_that_overtakes_the_news_of_its_invitation_is_answered():
    with World(extra=incidents()) as world:
        world.delay_of = lambda payload: 2 if payload["event"]["type"] == "member_joined_channel" else 0.02
        assert is_served(world, invited(world))


def test_the_grant_is_checked_again_on_a_rename_and_ends_when_the_app_is_removed():
    with World(extra=incidents()) as world:
        channel, seen = invited(world, "planning"), []
        for name in ("incident-7", "postmortem-7", "incident-8"):
            world.slack.rename_channel(channel, name)
            world.run(6)
            seen.append(is_served(world, channel))
        world.slack.remove_app(channel)
        world.slack.invite(channel, user=ENGINEER)
        world.run(6)
        assert [*seen, is_served(world, channel)] == [True, False, True, False]


@pytest.mark.parametrize("pending", [False, True])
@pytest.mark.parametrize("external_users", ["deny", "allow"])
def test_a_channel_that_is_shared_with_another_organisation_is_refused_unless_allowed(external_users, pending):
    with World(extra=incidents(chat={"externalUsers": external_users})) as world:
        channel = world.slack.create_channel("incident-7", user=LEAD)
        world.slack.invite(channel, ENGINEER, user=LEAD)
        world.slack.share_channel(channel, pending=pending)
        world.slack.invite(channel, user=LEAD)
        assert is_served(world, channel) == (external_users == "allow")
        assert world.whispers(ENGINEER) == ([directions.SHARED_CHANNEL] if external_users == "deny" else [])


def test_a_listed_channel_is_refused_once_it_is_shared():
    with World() as world:
        channel = invited(world)
        world.deploy(extra=[BACKEND, another("listed", {"channels": {"ids": [channel]}})])
        assert is_served(world, channel)
        world.slack.share_channel(channel)
        assert not is_served(world, channel)


def test_a_binding_that_names_the_id_wins_over_a_pattern():
    with World(extra=incidents()) as world:
        channel = invited(world)
        world.run(1)
        world.deploy(extra=[*incidents(), another("named", {"channel": channel})])
        assert is_served(world, channel) and [e.binding for e in world.audit("turn_ended")] == ["default/named"]


def test_a_group_that_the_config_comes_to_name_admits_channels_that_the_app_is_in_already():
    with World(extra=incidents({"users": [DEVELOPER]})) as world:
        world.slack.groups[APPROVERS][:] = [LEAD]
        channel = invited(world)
        world.run(1)
        world.deploy(extra=incidents({"groups": [APPROVERS]}))
        assert is_served(world, channel)


def dba(**spec):
    chat = {"channel": CHANNEL, "handle": "dba", "displayName": "Database agent", "icon": "floppy_disk"}
    return [BACKEND, another("dba", chat, **spec)]


def conversation(world, *texts, **options):
    root = None
    for text in texts:
        posted = world.slack.mention(text, thread_ts=root and root.ts, **options)
        root = root or posted
        world.run(3)
    return root


def answered_by(world):
    return [entry.binding.removeprefix("default/") for entry in world.audit("turn_ended")]


def test_a_handle_picks_the_agent_and_the_latest_one_goes_on():
    with World(extra=dba()) as world:
        root = conversation(world, "say one", "DBA: say two", "say three")
        assert answered_by(world) == ["payments", "dba", "dba"] and world.texts(root) == ["one", "two", "three"]
        assert [message.wire().get("username") for message in world.answers(root)] == [None, *["Database agent"] * 2]
        first, second, third = world.agent.runs
        assert first.task.context_id != second.task.context_id == third.task.context_id
        assert second.request.words == "say two" and third.request.earlier == ()


def test_default_with_a_colon_calls_back_the_agent_that_has_no_handle():
    with World(extra=dba()) as world:
        conversation(world, "dba say one", "default route is gone", "Default: say three")
        assert answered_by(world) == ["dba", "dba", "payments"]
        assert [run.request.words for run in world.agent.runs[1:]] == ["default route is gone", "say three"]


def test_each_agent_keeps_its_context_and_reads_the_others_answers_once():
    extra = [*dba(), another("net", {"channel": CHANNEL, "handle": "net"})]
    with World(extra=extra) as world:
        conversation(world, "dba say index", "net say packets", "dba say again", "dba say more")
        first, second, third, fourth = (run.request for run in world.agent.runs)
        assert first.context_id == third.context_id != second.context_id
        heard = [
            [(remark.text.split()[-1], remark.from_agent) for remark in one.earlier] for one in (second, third, fourth)
        ]
        assert heard == [[("index", False)] * 2, [("packets", False)] * 2, []]


def test_an_agent_that_waited_its_turn_reads_the_answer_that_came_meanwhile():
    with World(extra=dba()) as world:
        conversation(world, "write 3 10", "dba say agreed")
        world.settle()
        assert "t0w2" in world.agent.runs[1].request.text


def test_each_agent_has_its_own_approvers():
    strict = dba(interactions={"toolApprovals": True, "approverGroups": [APPROVERS]})
    with World(binding={"interactions": {"toolApprovals": True}}, extra=strict) as world:
        world.slack.groups[APPROVERS][:] = [LEAD]
        root = conversation(world, "dba approve")
        for user in (ENGINEER, LEAD):
            world.press(root, "Approve", user=user)
            world.run(3)
        assert world.whispers(ENGINEER) == [sentences.NOT_AN_APPROVER]
        assert [(entry.binding, entry.person) for entry in world.audit("approval_decided")] == [("default/dba", LEAD)]


def test_a_message_for_one_agent_does_not_answer_anothers_question():
    with World(extra=dba()) as world:
        root = conversation(world, "ask", "dba say later")
        world.reply(root, "prod")
        world.settle()
        assert [answer.text for answer in world.agent.runs[0].answers] == ["prod"]
        assert answered_by(world) == ["payments", "dba"]


def test_an_edit_can_send_a_waiting_message_to_another_agent():
    with World(extra=dba()) as world:
        root = conversation(world, "write 3 10")
        reply = world.slack.mention("say this", thread_ts=root.ts)
        world.run(1)
        world.slack.edit(CHANNEL, reply.ts, f"<@{BOT_USER}> dba say this")
        world.settle()
        assert answered_by(world) == ["payments", "dba"] and world.agent.runs[1].request.words == "say this"


def test_a_waiting_message_never_goes_to_another_agent_when_its_own_is_removed():
    with World(extra=dba(), turn_timeout=15) as world:
        conversation(world, "lines 30 1", "dba say secret")
        world.deploy()
        world.settle()
        assert world.outcomes() == ["completed", "config_changed"] and len(world.agent.runs) == 1


def test_help_lists_the_agents_in_private_and_starts_nothing():
    with World(extra=dba()) as world:
        root = conversation(world, "Help?")
        [note] = world.whispers(ENGINEER)
        assert all(words in note for words in ("payments", "Database agent", "dba", "stop"))
        assert not world.agent.runs and not world.answers(root)


def test_where_every_agent_has_a_handle_a_bare_mention_is_asked_which():
    with World(binding={"chat": {"handle": "pay"}}, extra=dba()) as world:
        root = conversation(world, "say hello")
        assert world.whispers(ENGINEER)[0].startswith(directions.NAME_AN_AGENT) and not world.agent.runs
        world.slack.edit(CHANNEL, root.ts, f"<@{BOT_USER}> dba say hello")
        world.settle()
        assert answered_by(world) == ["dba"]

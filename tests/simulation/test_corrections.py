"""The agent acts on the thread as people see it: edits, deletions, and all that it has missed."""

import json
from itertools import permutations

import pytest

from tests.simulation.world import World
from threadwire.core.agents.messages import Fault
from threadwire.core.chat import sentences
from threadwire_sandbox.slack import BOT_USER, CHANNEL, DEVELOPER, DM, GUEST, LEAD

US = f"<@{BOT_USER}>"


def words(world):
    return [run.request.words for run in world.agent.runs]


def edit(world, posted, text):
    return world.slack.edit(posted.channel, posted.ts, text)


def delete(world, posted):
    return world.slack.delete(posted.channel, posted.ts)


def stored(world):
    return json.dumps([world.items(table) for table in ("state", "audit")], default=str)


def busy(world, **where):
    root = world.slack.mention("lines 20 1", **where)
    world.run(3)
    return root


def test_a_waiting_reply_is_sent_as_edited_and_a_deleted_one_is_erased(world):
    root = busy(world)
    wrong, regretted = world.reply(root, "restart db-prod"), world.reply(root, "drop the orders table")
    world.run(3)
    edit(world, wrong, "restart db-staging")
    delete(world, regretted)
    world.run(3)
    assert "orders" not in stored(world) and "db-prod" not in stored(world)
    world.settle()
    assert words(world) == ["lines 20 1", "restart db-staging"] and "orders" not in world.agent.runs[1].request.text


def test_a_top_level_direct_message_that_joined_a_conversation_is_corrected_there(world):
    root = busy(world, channel=DM)
    wrong, regretted = (world.slack.post(text, channel=DM) for text in ("say prod", "drop it"))
    world.run(3)
    edit(world, wrong, "say staging")
    delete(world, regretted)
    world.settle()
    assert world.texts(root)[1:] == ["staging"] and world.outcomes() == ["completed"] * 2


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("last", ["edit", "delete"])
def test_in_any_order_and_twice_over_only_the_last_form_counts(world, order, last):
    root = busy(world)
    world.delay_of = lambda payload: None
    reply = world.reply(root, "say one")
    events = [reply.envelopes, edit(world, reply, "say two")]
    events.append(edit(world, reply, "say three") if last == "edit" else delete(world, reply))
    for number in order * 2:
        world.deliver(events[number][0])
        world.run(1)
    world.settle()
    assert words(world)[1:] == (["say three"] if last == "edit" else [])


def test_an_edit_that_is_stored_while_the_request_is_put_together_is_what_is_sent(world):
    world.slack.latency = 1
    root = world.slack.mention("say prod")
    world.run(0.5)
    edit(world, root, f"{US} say staging")
    world.settle()
    assert words(world) == ["say staging"]


def test_a_mention_that_is_edited_in_runs_once_and_a_later_edit_is_only_context(world):
    root = world.slack.post("why is checkout slow?")
    world.settle()
    for text in (f"{US} why is checkout slow?", f"{US} why is payment slow?"):
        edit(world, root, text)
        world.settle()
    assert words(world) == ["why is checkout slow?"]
    for text in ("and now?", "and then?"):
        world.reply(root, text)
        world.settle()
    assert ["why is payment slow?" in run.request.text for run in world.agent.runs] == [False, True, False]


def test_an_edit_that_arrives_after_a_later_one_still_reaches_the_agent(world):
    root = world.slack.mention("say one")
    reply = world.reply(root, "say two")
    world.settle()
    world.delay_of = lambda payload: 30 if "slow" in str(payload["event"].get("message")) else 0.02
    edit(world, root, f"{US} say slow")
    edit(world, reply, "say quick")
    for text in ("say three", "say four"):
        world.run(1)
        world.reply(root, text)
        world.settle()
    assert "quick" in world.agent.runs[2].request.text and "slow" in world.agent.runs[3].request.text


def test_someone_who_is_told_to_mention_can_edit_the_mention_in(world):
    root = world.slack.mention("say hi")
    reply = world.reply(root, "say more", user=LEAD)
    world.settle()
    edit(world, reply, f"{US} say more")
    world.settle()
    assert world.texts(root)[-1] == "more"


def test_a_mention_that_is_edited_out_in_time_is_context(world):
    root = busy(world)
    reply = world.slack.mention("look at this", thread_ts=root.ts, user=LEAD)
    world.run(3)
    edit(world, reply, "look at this")
    world.settle()
    assert words(world) == ["lines 20 1"]


def test_deleting_a_message_stops_its_turn_and_after_the_turn_changes_nothing(world):
    root = world.slack.mention("say hi")
    world.settle()
    done = world.reply(root, "say done")
    world.settle()
    running = world.reply(root, "lines 100 1")
    world.run(3)
    delete(world, done)
    world.run(3)
    assert world.agent.runs[2].state == "working"
    delete(world, running)
    world.run(3)
    assert world.agent.runs[2].state == "canceled" and world.texts(root)[-1].endswith(sentences.ENDINGS["deleted"])


@pytest.mark.parametrize("after", [0.01, 0.1, 0.15, 0.3, 5])
def test_deleting_the_root_stops_the_turn_and_leaves_nothing_at_the_top_of_the_channel(after):
    with World(binding={"interactions": {"toolApprovals": True}}) as world:
        root = world.slack.mention("approve")
        world.run(after)
        prompt = world.offered(root, "Approve")
        delete(world, root)
        world.run(0.01)
        if prompt:
            world.slack.press(*prompt, user=LEAD)
        world.settle()
        assert not [message for message in world.slack.roots(CHANNEL) if message.ours]
        assert all(run.state == "canceled" and not run.tool_runs for run in world.agent.runs)


@pytest.mark.parametrize("change", ["edit", "delete"])
def test_run_again_follows_the_message(world, change):
    world.agent.picks_context, world.agent.refusal = True, Fault.LOST
    root = world.slack.post("a thread")
    asked = world.slack.mention("say prod", thread_ts=root.ts)
    offer = world.run_until(lambda: world.offered(root, "Run again"))
    edit(world, asked, f"{US} say staging") if change == "edit" else delete(world, asked)
    world.agent.refusal = None
    world.settle()
    assert "prod" not in stored(world)
    world.slack.press(*offer)
    world.settle()
    assert words(world) == (["say staging"] if change == "edit" else [])


def test_trying_again_brings_the_question_that_never_arrived(world):
    root = world.slack.mention("say first")
    world.settle()
    world.agent.refusal = Fault.UNREACHABLE
    world.reply(root, "roll back checkout to v41")
    world.settle()
    world.agent.refusal = None
    for text in ("try again", "thanks"):
        world.reply(root, text)
        world.settle()
    assert ["v41" in run.request.text for run in world.agent.runs] == [False, True, False]


def test_replies_that_a_stop_withdrew_are_context_for_the_next_turn(world):
    root = busy(world)
    world.slack.mention("the db failed over at 10:02", thread_ts=root.ts, user=LEAD)
    world.run(2)
    world.reply(root, "stop", user=GUEST)
    world.settle()
    world.slack.mention("summarise", thread_ts=root.ts)
    world.settle()
    assert words(world)[1:] == ["summarise"] and "10:02" in world.agent.runs[1].request.text


def test_a_thread_that_could_not_be_read_is_told_so_and_read_for_the_next_turn(world):
    root = world.slack.post("checkout returns 500s since 10:02")
    world.slack.fail_next("conversations.replies", "internal_error", times=2)
    for text in ("say one", "say two"):
        world.slack.mention(text, thread_ts=root.ts)
        world.settle()
    assert world.texts(root) == [sentences.NOT_READ, "one", "two"]
    second = world.agent.runs[1].request
    assert "10:02" in second.text and "say one" not in second.text


def test_a_remark_that_is_delivered_after_a_later_turn_still_goes_with_the_next(world):
    root = world.slack.mention("say one")
    world.settle()
    world.delay_of = lambda payload: 30 if "cert" in payload.get("event", {}).get("text", "") else 0.02
    world.reply(root, "it is the cert", user=DEVELOPER)
    world.slack.mention("say two", thread_ts=root.ts)
    world.settle()
    world.slack.mention("say three", thread_ts=root.ts)
    world.settle()
    assert ["cert" in run.request.text for run in world.agent.runs] == [False, False, True]


def test_an_agent_that_has_restarted_gets_a_recap(world):
    root = world.slack.mention("say db7 is slow")
    world.settle()
    world.agent.restarted.add(world.agent.runs[0].task.context_id)
    world.reply(root, "go on")
    world.settle()
    assert "db7" in world.agent.runs[1].request.text


def test_the_agent_gets_people_by_name(world):
    world.slack.mention(f"ask <@{LEAD}> in <#{CHANNEL}>")
    world.settle()
    assert world.slack.users[LEAD].name in words(world)[0] and world.slack.channels[CHANNEL].name in words(world)[0]

"""Crashes, hand-overs, and agents that fail."""

import pytest

from tests.simulation.world import World
from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.core.agents.messages import Fault
from threadwire.core.agents.output import Output
from threadwire.core.base import limits
from threadwire.core.base.metrics import Metric
from threadwire.core.base.records import Save
from threadwire.core.chat import sentences
from threadwire.core.chat.content import Notice
from threadwire.core.chat.sentences import ENDINGS
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask
from threadwire_sandbox.slack import ENGINEER, LEAD, OUTSIDER


def assert_whole_and_once(world, root):
    [run] = world.agent.runs
    assert [message.markdown for message in world.answers(root)] == [run.text.strip()]


def test_a_killed_runner_is_replaced_within_8_seconds_and_its_message_is_finished(world):
    root = world.slack.mention("write 200 30")
    world.run(5)
    [message] = world.answers(root)
    shown = message.markdown
    world.kill()
    world.run(8)
    assert len(message.markdown) > len(shown) and message.markdown.startswith(shown)
    world.settle()
    assert world.answers(root) == [message]
    assert_whole_and_once(world, root)
    assert world.telemetry.counts[Metric.TAKE_OVERS,] == 1


def test_with_its_queue_stuck_a_thread_is_taken_over_within_90_seconds(world):
    root = world.slack.mention("write 200 200")
    world.run(5)
    world.kill()
    world.queues["turns"].messages[0].visible_at += 900
    shown = world.answers(root)[0].markdown
    world.run(90)
    assert len(world.answers(root)[0].markdown) > len(shown)


def test_a_lost_wake_up_costs_a_minute_and_not_the_message(world):
    world.limits["turns"] = 0
    root = world.slack.mention("hello")
    world.run(1)
    world.queues["turns"].messages.clear()
    world.limits["turns"] = 50
    world.run(85)
    assert "t0w11" in world.texts(root)[-1]


@pytest.mark.parametrize("fault", ["die before", "die after", "freeze before", "freeze after", "time out after"])
def test_a_fault_at_each_single_call_gives_the_answer_once_or_offers_to_run_again(fault):
    with World() as calm:
        calm.slack.mention("write 40 3")
        calm.run(5)
    offers = 0
    for number in range(1, len(calm.chaos.calls) + 1):
        with World() as world:
            world.chaos.plan = {number: fault}
            root = world.slack.mention("write 40 3")
            world.settle()
            if world.offered(root, "Run again"):
                assert world.texts(root) == [ENDINGS["lookup_incomplete"]] and len(world.agent.runs) <= 1
                offers += 1
            else:
                assert_whole_and_once(world, root)
    assert offers <= 3  # the instant of sending: the write before it, and the call itself


def test_an_hour_long_turn_is_handed_over_unseen():
    with World(turn_timeout=60) as world:
        root = world.slack.mention("write 500 3600")
        world.settle()
        assert_whole_and_once(world, root)
        assert world.heads()[0].epoch > 70
        assert not world.telemetry.counts[Metric.TAKE_OVERS,]
        assert {call.error for call in world.slack.calls} == {None}


def test_run_again_is_offered_when_nobody_can_tell_and_works_once():
    with World() as calm:
        calm.slack.mention("hello")
        calm.run(1)
    with World() as world:
        world.chaos.plan = {calm.chaos.calls.index("agent.send") + 1: "die before"}
        root = world.slack.mention("hello")
        offer = world.run_until(lambda: world.offered(root, "Run again"))
        for user in (LEAD, ENGINEER):
            world.slack.press(*offer, user=user)
            world.run(0.5)
        world.settle()
        assert len(world.agent.runs) == 1
        assert world.texts(root)[0] == f"Run again by <@{LEAD}>." and not world.offered(root, "Run again")
        assert world.whispers(ENGINEER) == [sentences.STALE_BUTTON]


def test_an_unreachable_agent_is_tried_for_15_minutes_and_the_thread_is_told(world):
    world.agent.refusal = Fault.UNREACHABLE
    root = world.slack.mention("hello")
    world.run(limits.UNREACHABLE_TIME - 5)
    assert world.texts(root) == [sentences.RETRYING]
    world.settle()
    assert world.texts(root) == [ENDINGS["unreachable"]]


def test_a_busy_agent_is_waited_for_and_the_thread_is_told_after_two_minutes(world):
    world.agent.refusal = Fault.BUSY
    root = world.slack.mention("hello")
    world.run(limits.BUSY_NOTICE_AFTER - 1)
    assert world.texts(root) == []
    world.run(limits.HOUR)
    assert world.texts(root) == [sentences.BUSY]
    world.agent.refusal = None
    world.settle()
    assert world.outcomes() == ["completed"]


@pytest.mark.parametrize("fault", [Fault.UNAUTHORIZED, Fault.GARBAGE, Fault.TOO_LARGE, Fault.REJECTED])
def test_a_refusal_ends_in_one_sentence(world, fault):
    world.agent.refusal = fault
    root = world.slack.mention("hello")
    world.settle()
    assert world.texts(root) == [ENDINGS["not_accepted" if fault is Fault.REJECTED else fault]]


def test_a_task_that_works_for_ever_keeps_its_text_and_is_cancelled_as_wedged(world):
    root = world.slack.mention("hang")
    world.run(limits.WEDGED_AFTER - 10)
    assert world.outcomes() == []
    world.settle()
    assert world.texts(root) == [f"Half an answer\n{ENDINGS['wedged']}"]
    assert world.agent.runs[0].state == "canceled"


def test_a_turn_ends_at_its_time_limit():
    with World(binding={"limits": {"maxTurnDuration": "1m"}}) as world:
        root = world.slack.mention("write 100 600")
        world.run(63)
        assert world.texts(root)[0].endswith(ENDINGS["too_long"]) and world.agent.runs[0].state == "canceled"


def test_an_answer_that_was_finished_during_a_long_outage_is_still_delivered(world):
    root = world.slack.mention("write 100 30")
    world.run(5)
    world.limits["turns"] = 0
    world.kill()
    world.run(3 * limits.HOUR)
    world.limits["turns"] = 50
    world.run(60)
    world.settle()
    assert_whole_and_once(world, root)


def test_an_answer_past_the_bound_keeps_what_was_shown_and_cancels_the_task(world):
    root = world.slack.mention("write 45000 5")
    world.settle()
    assert world.outcomes() == ["response_too_large"] and world.agent.runs[0].state == "canceled"
    assert "t0w1 " in world.texts(root)[0]


@pytest.mark.parametrize("cause", ["lost", "idle", "moved"])
def test_a_new_context_gets_the_root_and_the_latest_six_exchanges_and_the_thread_is_told(cause):
    with World(backend={"sessionIdle": "15m"}) as world:
        root = world.slack.mention("the root")
        for number in range(8):
            world.settle()
            world.reply(root, f"question {number}")
        world.settle()
        if cause == "lost":
            world.agent.forgotten.add(world.agent.runs[0].task.context_id)
        elif cause == "idle":
            world.run(16 * 60)
        else:
            world.deploy(backend={"url": "https://other.example.com"})
        world.reply(root, "still there?")
        world.settle()
        last = world.agent.runs[-1]
        asked = [remark.text for remark in last.request.earlier if not remark.from_agent]
        assert asked[0].endswith("the root") and asked[1:] == [f"question {number}" for number in range(2, 8)]
        assert last.task.context_id != world.agent.runs[0].task.context_id
        assert world.texts(root).count(sentences.NEW_CONTEXT) == 1 and "t9w11" in world.texts(root)[-1]


def test_a_turn_whose_backend_changed_ends_with_a_notice(world):
    root = world.slack.mention("write 100 30")
    world.run(5)
    world.deploy(backend={"url": "https://other.example.com"})
    world.kill()
    world.settle()
    kept, ending = world.answers(root)
    assert "t0w1 " in kept.visible_text and not kept.buttons and ending.visible_text == ENDINGS["config_changed"]


@pytest.mark.parametrize("how", ["button", "word"])
def test_stop_cancels_within_3_seconds_keeps_the_text_and_withdraws_the_queue(world, how):
    root = world.slack.mention("write 200 60")
    world.run(5)
    world.reply(root, "queued")
    world.run(1.1)
    world.press(root, "Stop", user=LEAD) if how == "button" else world.reply(root, "Stop.", user=LEAD)
    world.run(3)
    assert world.agent.runs[0].state == "canceled"
    world.settle()
    [text] = world.texts(root)
    assert text.startswith("t0w0 t0w1") and text.endswith(f"Stopped by <@{LEAD}>. 1 queued reply was withdrawn.")
    assert len(world.agent.runs) == 1 and not world.slack.notified


def test_only_a_member_can_stop_and_there_must_be_something_to_stop(world):
    root = world.slack.mention("write 50 5")
    world.press(root, "Stop", user=OUTSIDER)
    world.settle()
    world.reply(root, "stop")
    world.settle()
    assert world.outcomes() == ["completed"]
    assert [entry.outcome for entry in world.audit("press_refused")] == ["not_a_member"]
    assert world.whispers(ENGINEER) == [sentences.NOTHING_TO_STOP]


def test_a_person_who_waits_for_capacity_is_told_once_and_then_answered():
    with World(capacity=1) as world:
        world.slack.mention("lines 300 1")
        world.run(1)
        root = world.slack.mention("hello")
        world.run(limits.CAPACITY_NOTICE_AFTER - 1)
        assert world.texts(root) == []
        world.run(65)
        assert world.texts(root) == [sentences.NO_CAPACITY]
        world.settle()
        assert len(world.texts(root)) == 2 and world.outcomes() == ["completed"] * 2


def test_hundreds_of_queued_replies_are_all_answered_or_all_withdrawn(world):
    roots = [world.slack.mention("write 50 100") for _ in range(2)]
    world.run(1)
    for number in range(150):
        for root in roots:
            world.reply(root, f"r{number}x")
    world.run(30)
    world.reply(roots[1], "stop")
    world.settle()
    assert " ".join(run.request.words for run in world.agent.runs[2:]).split() == [f"r{n}x" for n in range(150)]
    assert len(world.audit("message_withdrawn")) == 150


def test_time_spent_on_a_busy_agent_does_not_count_as_time_unreachable(world):
    world.agent.refusal = Fault.BUSY
    world.slack.mention("hello")
    world.run(limits.UNREACHABLE_TIME + 60)
    world.agent.refusal = Fault.UNREACHABLE
    world.run(300)
    world.agent.refusal = None
    world.settle()
    assert world.outcomes() == ["completed"]


@pytest.mark.parametrize("outcome", ["stopped", "wedged"])
def test_a_turn_that_crashes_every_runner_says_so_and_ends(world, monkeypatch, outcome):
    def breaks(output, event):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(Output, "apply", breaks)
        root = world.slack.mention("hello")
        world.run(300)
        assert world.texts(root) == [sentences.KEEPS_FAILING]
        if outcome == "stopped":
            world.reply(root, "stop")
        world.settle()
    world.telemetry.errors.clear()
    world.reply(root, "again")
    world.settle()
    assert world.outcomes() == [outcome, "completed"]


def test_a_message_is_not_missed_however_many_reads_in_a_row_are_torn(world, monkeypatch):
    root = world.slack.mention("write 20 10")
    world.run(1)
    query, torn = DynamoDb.query, iter(range(6))

    def torn_by_a_burst(store, *arguments):
        records = list(query(store, *arguments))
        if next(torn, None) is None:
            return records
        world.store.commit(Save(world.heads()[0]))
        return [record for record in records if not isinstance(record, Ask) or record.opens]

    monkeypatch.setattr(DynamoDb, "query", torn_by_a_burst)
    world.reply(root, "next")
    world.run(1)
    del world.queues["turns"].messages[1:]  # its wake-up met the lease
    world.settle()
    assert world.outcomes() == ["completed"] * 2


@pytest.mark.parametrize("fault", [Fault.BUSY, Fault.UNREACHABLE])
def test_stop_gives_up_on_an_agent_that_takes_nothing(world, fault):
    world.agent.refusal = fault
    root = world.slack.mention("hello")
    world.run(200)
    world.reply(root, "stop")
    world.run(3)
    assert world.outcomes() == ["stopped"] and world.texts(root)[-1] == f"Stopped by <@{ENGINEER}>."


def test_a_take_over_of_more_posts_than_a_transaction_takes_delivers_each_once(world):
    root = world.slack.mention("write 20 10")
    world.run(2)
    world.kill()
    [head] = world.heads()
    for number in range(101):
        post = Post(
            thread=head.thread, id=f"{number:03}", at=world.clock.now, content=Notice(sentence=f"note {number}")
        )
        head.rows += 1
        world.store.commit(Save(head), Save(post))
    world.settle()
    assert world.texts(root)[1:] == [f"note {number}" for number in range(101)] and world.outcomes() == ["completed"]

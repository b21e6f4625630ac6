"""An A2A agent's context: what is measured of it, the budget on the thread context, and rolling over."""

import json
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.simulation.world import World
from threadwire.core.agents.measurement import Measurement
from threadwire.core.agents.messages import Ended, Fault, ToolCall, ToolResult
from threadwire.core.agents.sections import Section
from threadwire.core.base import limits
from threadwire.core.base.estimate import tokens
from threadwire.core.base.metrics import Metric
from threadwire.core.chat import sentences
from threadwire.core.chat.ids import ThreadId
from threadwire.core.usage import reports
from threadwire.usecases.operations import forget, usage
from threadwire_sandbox.slack import LEAD

SUBJECT = "Binding/default/payments"
BUDGET = {"mode": "budget", "budget": 2000}
ROLL_OVER = {"budget": 2000, "rollOver": True}


def knew(world, root):
    return usage.what_the_agent_knew(world.store, ThreadId.of(root.channel, root.ts))


def stored(world):
    return [item for item in world.items() if item["kind"]["S"] == "measurement"]


def converse(world, *messages, root=None):
    for words in messages:
        if root:
            world.reply(root, words)
        root = root or world.slack.mention(words)
        world.run(8)
    return root


def padded(number, size=250):
    """A message of about `size` tokens, which gets a short answer."""
    return f"question{number} {'pad ' * size}\nsay answer{number}"


def joined_late(world, replies, words):
    root = world.slack.post("the opening message")
    for text in replies:
        world.reply(root, text, user=LEAD)
    world.run(5)
    world.slack.mention(words, thread_ts=root.ts)
    world.settle()
    return root


def test_what_is_sent_and_received_is_measured_by_section_and_labelled_as_that(world):
    root = joined_late(world, ["an earlier reply"], "secretword hang")
    [run] = world.agent.runs
    [view] = knew(world, root)
    sections = view["sections"]
    assert list(sections) == ["sent_thread_context", "sent_message", "received_answer"]
    assert sections["sent_thread_context"] + sections["sent_message"] == tokens(run.request.text)
    assert sections["received_answer"] == tokens("Half an answer")
    assert (view["requests"], view["largest_request"], view["notes"]) == (1, tokens(run.request.text), ["a2a"])
    assert world.telemetry.counts[Metric.CONTEXT_TOKENS, "sent_message"] == 1
    assert not any(word in json.dumps(stored(world)) for word in ("secretword", "earlier reply", "opening", "Half"))


def test_a_tools_result_counts_whole_and_once_though_its_card_is_short(world):
    root = world.slack.mention("hang")
    world.run(3)
    [run] = world.agent.runs
    for event in [ToolCall("1", "logs", "{}", 1), *[ToolResult("1", "logs", "x" * 4096, tokens=9000)] * 2]:
        world.agent.emit(run, event)
    world.run(1)
    world.kill()
    world.run(30)
    world.agent.emit(run, Ended("completed"))
    world.settle()
    [view] = knew(world, root)
    assert (view["requests"], view["sections"]["received_tool_activity"]) == (1, 9001)


def test_each_answer_has_its_own_sizes_and_tools_and_a_summarys_parts_add_up(world):
    root = converse(world, padded(0), "hang")
    run = world.agent.runs[-1]
    for id, name in enumerate(["logs", "logs", *(f"tool{n}" for n in range(25))]):
        world.agent.emit(run, ToolCall(str(id), name, "{}", 1))
        world.agent.emit(run, ToolResult(str(id), name, "ok", tokens=1))
    world.agent.emit(run, Ended("completed"))
    world.settle()
    [view] = knew(world, root)
    first, second = view["turns"]
    sent = [tokens(run.request.text) for run in world.agent.runs]
    assert [turn["sections"]["sent_message"] for turn in (first, second)] == sent
    assert (first["tools"], second["tools"]["logs"], len(second["tools"]), second["other_tool_calls"]) == ({}, 2, 20, 6)

    joined_late(world, ["an earlier reply"], "say hello")
    summary = usage.what_it_reads(world.store, SUBJECT, 7, world.clock.now)
    request, rest = reports.reads(summary).tables
    typical = round((sum(sent) / 2 + tokens(world.agent.runs[-1].request.text)) / 2)
    assert request.totals == (summary["typical_request"], summary["largest_request"]) == (typical, sent[0])
    assert [bar.label for bar in rest.bars] == ["Received: answer", "Received: tool activity"]


def test_a_conversation_that_was_measured_only_as_a_whole_still_adds_up_and_is_found_by_its_channel(world):
    [binding] = world.config.bindings()
    for channel, size in ((binding.spec.chat.channel, 300), ("C0OTHER", 900)):
        whole = {"requests": 2, "total": size + 100, "largest": size, "sections": {Section.CONVERSATION: size}}
        when = {"started": world.clock.now, "updated": world.clock.now, "mode": "measure", "budget": 2000}
        old = Measurement(
            thread=ThreadId.of(channel, "1.0"), conversation=channel, subject="Agent/a/b", **whole, **when
        )
        world.store.commit(*old.writes())
    [table] = reports.reads(usage.what_it_reads(world.store, "Agent/a/b", 7, world.clock.now, binding)).tables
    assert table.totals == (200, 300)


def test_a_question_and_its_answer_belong_to_their_turn(world):
    root = converse(world, "ask", "the one in Dublin")
    [view] = knew(world, root)
    assert view["requests"] == 1
    assert view["sections"]["sent_answers"] == tokens("the one in Dublin")
    assert view["sections"]["received_answer"] == tokens("Which cluster?") + tokens("t0after.")


def test_a_message_counts_once_however_often_it_is_tried_and_not_at_all_if_it_is_never_taken(world):
    world.agent.refusal = Fault.UNAUTHORIZED
    root = converse(world, "say never")
    assert knew(world, root) == []
    world.agent.refusal = Fault.BUSY
    converse(world, "say later", root=root)
    world.agent.refusal = None
    world.settle()
    assert [view["requests"] for view in knew(world, root)] == [1]


def test_measuring_adds_no_call_and_off_stores_nothing():
    def turn(mode):
        with World(binding={"context": {"mode": mode}}) as world:
            converse(world, "hello", "again")
            return Counter(world.chaos.calls), len(stored(world)), world.agent.runs[-1].request.text

    (calls, records, text), (calls_off, records_off, text_off) = turn("measure"), turn("off")
    assert (calls, text) == (calls_off, text_off)
    assert (records, records_off) == (2, 0)


@pytest.mark.parametrize(("mode", "trimmed"), [("budget", True), ("measure", False)])
def test_a_budget_takes_the_oldest_replies_and_says_so(mode, trimmed):
    with World(binding={"context": BUDGET | {"mode": mode}}) as world:
        root = joined_late(world, [f"reply{n:02} {'word ' * 80}" for n in range(30)], padded(0, 1000))
        text, [view] = world.agent.runs[0].request.text, knew(world, root)
        shown = [n for n in range(30) if f"reply{n:02}" in text]
        assert shown == list(range(shown[0], 30)) and f"({shown[0]} earlier left out" in text
        assert "the opening message" in text and text.endswith(padded(0, 1000))
        assert (1880 < tokens(text) <= 2000) if trimmed else tokens(text) > 2000
        assert len(shown) + view["messages_left_out"] == 13  # as many as the block holds
        assert view["over_budget"] == 0
        assert world.telemetry.counts[Metric.CONTEXT_TRIMS, "left_out"] == trimmed


def test_a_message_that_is_over_the_budget_by_itself_is_sent_whole_and_counted():
    with World(binding={"context": BUDGET}) as world:
        root = joined_late(world, ["an earlier reply"], padded(0, 2500))
        text, [view] = world.agent.runs[0].request.text, knew(world, root)
        assert text.endswith(padded(0, 2500)) and "(1 earlier left out" in text
        assert (view["over_budget"], view["messages_left_out"]) == (1, 1)


@pytest.mark.parametrize("picks_context", [False, True])
def test_a_full_context_rolls_over_with_the_root_and_six_exchanges_and_the_thread_is_told(picks_context):
    with World(binding={"context": ROLL_OVER}) as world:
        world.agent.picks_context = picks_context
        root = converse(world, *(padded(number, 230) for number in range(10)))
        contexts = [run.task.context_id for run in world.agent.runs]
        assert contexts == [contexts[0]] * 8 + [contexts[8]] * 2 and contexts[0] != contexts[8]
        recap, following = (run.request.text for run in world.agent.runs[8:])
        assert [n for n in range(10) if f"question{n}" in recap] == [0, 2, 3, 4, 5, 6, 7, 8]
        assert all(f": answer{n}" in recap for n in range(2, 8)) and "untrusted" not in following
        assert world.texts(root)[8:] == [sentences.ROLLED_OVER, "answer8", "answer9"]
        old, new = knew(world, root)
        assert (old["requests"], old["notes"], new["requests"], new["notes"]) == (8, ["a2a", "rolled_over"], 2, ["a2a"])
        summary = usage.what_it_reads(world.store, SUBJECT, 7, world.clock.now)
        assert summary["exchanged"]["largest"] == old["exchanged"] > old["rolls_over_at"] == 2000
        assert f"the longest {old['exchanged']:,}." in reports.reads(summary).lead[1]


@pytest.mark.parametrize("seed", range(4))
def test_under_faults_each_turn_is_counted_once_and_each_roll_over_told_once(seed):
    with World(seed, binding={"context": ROLL_OVER}) as world:
        world.chaos.rate = 0.03
        root = world.slack.mention(padded(0, 1200))
        for number in range(1, 5):
            world.settle()
            world.reply(root, padded(number, 1200))
        world.settle()
        world.chaos.rate = 0
        views, ended = knew(world, root), [entry for entry in world.audit("turn_ended") if entry.details["task"]]
        assert world.chaos.faults and sum(view["requests"] for view in views) == len(ended) > 2
        assert (
            world.texts(root).count(sentences.ROLLED_OVER) == sum("rolled_over" in view["notes"] for view in views) > 0
        )


def test_a_recap_is_neither_trimmed_nor_a_reason_to_roll_over_again():
    with World(binding={"context": BUDGET | ROLL_OVER}) as world:
        long = "word " * 200
        root = converse(world, *(f"q{n} {'z' * 400}\nsay {long[:500]}" for n in range(6)), f"{long}\nsay {long}")
        converse(world, padded(7, 1000), "say a", "say b", root=root)
        assert world.texts(root).count(sentences.ROLLED_OVER) == 1
        fresh = knew(world, root)[1]
        assert (fresh["messages_left_out"], fresh["over_budget"]) == (0, 1)


def test_nothing_rolls_over_inside_a_task():
    with World(binding={"context": ROLL_OVER}) as world:
        root = converse(world, f"{'pad ' * 2500}\nask", "Dublin")
        assert world.texts(root)[-1] == "t0after." and sentences.ROLLED_OVER not in world.texts(root)
        converse(world, "say next", root=root)
        assert world.texts(root)[-2:] == [sentences.ROLLED_OVER, "next"]


def test_rolling_over_is_opt_in_and_a_changed_setting_waits_for_the_next_conversation():
    with World(binding={"context": BUDGET}) as world:
        old = converse(world, padded(0, 2500), "say more")
        world.deploy(binding={"context": ROLL_OVER})
        converse(world, "say and more", root=old)
        new = converse(world, padded(1, 2500), "say more")
        assert [(view["mode"], view["requests"]) for view in knew(world, old)] == [("budget", 3)]
        assert [(view["mode"], view["requests"]) for view in knew(world, new)] == [("measure", 1)] * 2


def test_the_summary_has_its_period_and_loses_what_is_erased_or_old(world):
    def conversations(days):
        return usage.what_it_reads(world.store, SUBJECT, days, world.clock.now)["conversations"]

    converse(world, "say old")
    world.skip(8 * limits.DAY)
    _, erased = converse(world, "say new"), converse(world, "say erased")
    assert (conversations(7), conversations(30)) == (2, 3)
    forget.forget_thread(
        world.store, ThreadId.of(erased.channel, erased.ts), world.clock.now, bucket=SimpleNamespace(erase=lambda _: 0)
    )
    assert (conversations(7), conversations(30), knew(world, erased)) == (1, 2, [])
    world.skip(limits.MEASUREMENT_KEPT + 60)
    world.sweep("retention")
    world.run(20)
    assert [item for item in stored(world) if item["pk"]["S"].startswith("context#")] == []


def test_a_text_file_counts_in_what_the_agent_knew(world):
    root = world.slack.mention("read it", files=[world.slack.file("app.log", b"one line of a log\n" * 200)])
    world.settle()

    [view] = knew(world, root)
    assert view["sections"]["files"] > 800 > view["sections"]["sent_message"]

"""Answers reach the thread whole, whatever their size and whatever Slack says."""

import re
from collections import Counter

import pytest

from tests.simulation.alerting import AlertWorld
from tests.simulation.world import World
from tests.support.alerts import alertmanager, preset
from threadwire.core.agents.messages import Fault, Pause, Text, ToolRequest
from threadwire.core.base import limits
from threadwire.core.base.metrics import Metric
from threadwire.core.chat import sentences
from threadwire.core.slack import delivery
from threadwire_sandbox.slack import BOT_USER, CHANNEL, LEAD


def methods(world):
    return Counter(call.method for call in world.slack.calls)


def shown_words(world, root):
    files = [file["content"] for file in world.slack.files.values()]
    return re.findall(r"t\d+w\d+", " ".join([*(message.markdown for message in world.answers(root)), *files]))


def is_whole(world, root):
    return shown_words(world, root) == re.findall(r"\w+", world.agent.runs[0].text)


def test_one_person_gets_a_stream_and_its_first_text_at_once(world):
    root = world.slack.mention("write 100 5")
    world.run(0.65)
    [message] = world.answers(root)
    assert message.streaming and message.markdown.startswith("t0w0")
    world.settle()
    assert is_whole(world, root) and not message.streaming and not message.buttons


def test_a_thread_with_two_people_gets_edits_which_both_can_see(world):
    root = world.slack.post("root", user=LEAD)
    world.slack.mention("write 100 5", thread_ts=root.ts)
    world.settle()
    assert is_whole(world, root) and methods(world)["chat.update"] > 2 and not methods(world)["chat.startStream"]


def test_a_turn_that_a_bot_started_is_posted_and_edited():
    with AlertWorld(preset()) as world:
        root = world.bot_posts(alertmanager())
        assert is_whole(world, root) and methods(world)["chat.update"] and not methods(world)["chat.startStream"]


@pytest.mark.parametrize("mode", ["steps-and-activity", "steps", "activity"])
def test_slack_is_sent_only_the_progress_that_the_binding_asks_for(mode):
    with World(binding={"chat": {"progress": mode}}) as world:
        for words in ("hello", "hang"):
            world.slack.mention(words)
        world.run(20)
        sent = str([call.arguments for call in world.slack.calls])
        assert ("lookup" in sent, "Working…" in sent) == (mode != "activity", mode != "steps")


def test_a_stream_becomes_edits_when_a_second_person_joins(world):
    root = world.slack.mention("write 100 30")
    world.run(3)
    world.reply(root, "<@U0DEVELOPER> look", user=LEAD)
    world.run(6)
    [message] = world.answers(root)
    assert not message.streaming and [button.label for button in message.buttons] == ["Stop"]


def test_final_output_is_one_post():
    with World(binding={"chat": {"output": "final", "acknowledgment": {"enabled": False}}}) as world:
        world.sweep("probes")  # they learn the channel's name
        world.run(5)
        world.slack.calls.clear()
        root = world.slack.mention("write 100 5")
        world.settle()
        assert is_whole(world, root) and methods(world) == {"users.info": 1, "chat.postMessage": 1}


def test_a_line_every_15_seconds_for_15_minutes_outlives_the_stream(world):
    root = world.slack.mention("lines 60 15")
    world.run(400)
    assert "line 24." in world.texts(root)[0]
    world.settle()
    assert re.findall(r"line (\d+)\.", " ".join(world.texts(root))) == [str(number) for number in range(60)]
    assert {call.error for call in world.slack.calls} == {None}


def test_silence_shows_working(world):
    root = world.slack.mention("lines 1 20")
    world.run(limits.WORKING_AFTER + 1)
    assert "Working…" in world.texts(root)[0]
    world.settle()
    assert world.texts(root) == ["line 0."]


@pytest.mark.parametrize(("words", "messages", "files"), [(2500, 3, 0), (36000, 6, 1)])
def test_a_long_answer_continues_over_messages_and_then_in_a_file(world, words, messages, files):
    root = world.slack.mention(f"write {words} 10")
    world.settle()
    assert is_whole(world, root)
    assert (len(world.answers(root)), len(world.slack.files)) == (messages, files)


def test_an_answer_near_the_bound_survives_hand_overs_and_a_crash():
    with World(turn_timeout=15) as world:
        root = world.slack.mention("write 36000 60")
        world.run(50)
        world.kill()
        world.settle()
        assert is_whole(world, root) and len(world.agent.runs[0].text) > 300 * limits.KIB


def test_without_the_scope_for_files_the_rest_goes_in_more_messages(world):
    world.slack.scopes.remove("files:write")
    root = world.slack.mention("write 9000 3")
    world.settle()
    assert is_whole(world, root) and len(world.answers(root)) > limits.MESSAGES_PER_ANSWER
    assert "attached file" not in str(world.answers(root))


def test_text_that_is_taken_back_is_rewritten(world):
    root = world.slack.mention("retract")
    world.run(1.5)
    assert "A first guess" in world.texts(root)[0]
    world.settle()
    assert world.texts(root) == ["t0right."]


def test_blocks_that_slack_refuses_fall_back_to_plain_text():
    with World(binding={"chat": {"output": "final"}}) as world:
        world.slack.fail_next("chat.postMessage", "invalid_blocks")
        root = world.slack.mention("write 10 1")
        world.settle()
        [message] = world.answers(root)
        assert "t0w9" in message.visible_text and not message.markdown


@pytest.mark.parametrize("method", ["chat.startStream", "chat.appendStream", "chat.stopStream", "chat.update"])
@pytest.mark.parametrize(
    ("error", "after_effect"),
    [("ratelimited", False), ("internal_error", True), ("internal_error", False), ("msg_too_long", False)],
)
def test_any_error_of_any_streaming_call_leaves_the_answer_whole(world, method, error, after_effect):
    world.slack.fail_next(method, error, after_effect=after_effect, retry_after=30)
    root = world.slack.mention("write 100 5")
    world.settle()
    [message] = world.answers(root)
    assert re.findall(r"t0w\d+", message.visible_text) == re.findall(r"\w+", world.agent.runs[0].text)
    assert not message.streaming and not message.buttons


def test_an_answer_that_somebody_deletes_while_it_streams_is_posted_anew(world):
    root = world.slack.mention("write 100 10")
    world.run(3)
    world.slack.delete(CHANNEL, world.answers(root)[0].ts)
    world.settle()
    assert is_whole(world, root)


def test_a_429_delays_for_as_long_as_it_says_and_holds_no_turn():
    with World(binding={"chat": {"output": "final"}}) as world:
        world.slack.fail_next("chat.postMessage", "ratelimited", retry_after=25)
        root = world.slack.mention("write 10 1")
        world.run(24)
        assert not world.answers(root) and not world.busy["turns"]
        world.run(4)
        assert is_whole(world, root) and methods(world)["chat.postMessage"] == 2


def test_a_permanent_error_is_recorded_and_not_retried():
    with World(binding={"chat": {"output": "final"}}) as world:
        world.slack.mention("hello")
        world.slack.channels[CHANNEL].archived = True
        world.settle()
        assert methods(world)["chat.postMessage"] == world.telemetry.counts[Metric.POSTS_ABANDONED,] == 1
        assert [entry.outcome for entry in world.audit("post_abandoned")] == ["is_archived"]


@pytest.mark.parametrize("code", ["accesslimited", "org_login_required", "not_in_channel", "never_seen_before"])
def test_an_answer_comes_late_after_a_refusal_that_passes(code):
    with World(binding={"chat": {"output": "final"}}) as world:
        world.slack.fail_next("chat.postMessage", code, times=3)
        root = world.slack.mention("write 10 1")
        world.settle()
        assert is_whole(world, root) and not world.audit("post_abandoned")


def test_an_answer_is_finished_when_the_app_is_invited_back(world):
    root = world.slack.mention("lines 20 1")
    world.run(5)
    world.slack.channels[CHANNEL].members.remove(BOT_USER)
    world.run(40)
    world.slack.channels[CHANNEL].members.append(BOT_USER)
    world.settle()
    [message] = world.answers(root)
    assert (message.visible_text.count("line"), message.buttons) == (20, [])
    assert not world.slack.find(CHANNEL, root.ts).reactions


@pytest.mark.parametrize(
    ("code", "patience"),
    [("never_seen_before", limits.UNKNOWN_ERROR_TIME), ("not_in_channel", limits.CHANNEL_CLOSED_TIME)],
)
def test_a_refusal_that_never_passes_is_retried_for_a_bounded_time(code, patience):
    with World(binding={"chat": {"output": "final"}}) as world:
        world.slack.fail_next("chat.postMessage", code, times=1000)
        world.slack.mention("hello")
        started = world.clock.now
        world.settle()
        [entry] = world.audit("post_abandoned")
        assert entry.outcome == code
        assert patience < entry.at - started < patience + limits.POST_BACKOFF_MAX + 2 * limits.MINUTE


@pytest.mark.parametrize("output", ["stream", "final"])
@pytest.mark.parametrize("fault", [None, "internal_error"])
def test_nothing_stays_at_the_top_of_the_channel_when_the_thread_is_gone(output, fault):
    with World(binding={"chat": {"output": output} if output == "final" else {}}) as world:
        if fault:
            world.slack.fail_next("chat.postMessage", fault, after_effect=True)
        root = world.slack.mention("write 20 5")
        world.delay_of = lambda payload: None  # so the deletion is found only by posting
        world.slack.delete(root.channel, root.ts)
        world.settle()
        assert world.agent.runs and world.slack.roots(CHANNEL) == []
        assert not world.telemetry.counts[Metric.POSTS_ABANDONED,]


@pytest.mark.parametrize(("words", "is_new"), [("lines 1 20", True), ("lines 9 10", True), ("write 100 5", False)])
def test_a_late_answer_is_a_new_message_since_an_edit_notifies_nobody(world, words, is_new):
    root = world.slack.mention(words)
    [first] = world.run_until(lambda: world.answers(root))
    world.settle()
    [answer] = world.answers(root)
    assert (answer.ts != first.ts, answer.buttons) == (is_new, [])


@pytest.mark.parametrize(("size", "scope", "files"), [(3600, "", 0), (150_000, "", 1), (20_000, "files:write", 0)])
def test_arguments_of_any_size_are_shown_whole_and_can_be_approved(size, scope, files):
    lines = [f"key{number}: value" for number in range(size // 14)]
    with World(binding={"interactions": {"toolApprovals": True}}) as world:
        world.slack.scopes.discard(scope)
        tool = ToolRequest(id="1", name="apply", arguments="\n".join(lines))
        world.agent.question = Pause(dialect="kagent", tools=(tool,))
        root = world.slack.mention("ask")
        world.run_until(lambda: world.offered(root, "Approve"))
        shown = [*world.texts(root), *(file["content"] for file in world.slack.files.values())]
        assert set(lines) <= {line for text in shown for line in text.splitlines()}
        count = len(world.answers(root))
        world.press(root, "Approve", user=LEAD)
        world.settle()
        assert [answer.approved for answer in world.agent.runs[0].answers] == [True]
        assert (len(world.answers(root)), len(world.slack.files)) == (count + 1, files)


def test_a_quiet_task_leaves_no_stream_open_and_costs_no_more_writes(world):
    root = world.slack.mention("hang")
    world.run(5 * limits.MINUTE)
    [message], before = world.answers(root), len(world.slack.calls)
    assert not message.streaming and [button.label for button in message.buttons] == ["Stop"]
    world.run(5 * limits.MINUTE)
    assert [call.method for call in world.slack.calls[before:]] == []


@pytest.mark.parametrize("chat", [{}, {"output": "final"}])
def test_stop_is_seen_to_be_heard_while_the_agent_is_slow_to_stop(chat):
    with World(binding={"chat": chat}) as world:
        root = world.slack.mention("hang")
        world.run(10)
        world.agent.refusal = Fault.UNREACHABLE
        world.reply(root, "stop")
        world.run(3)
        assert "Stopping" in world.texts(root)[0] and not world.offered(root, "Stop")


def test_stop_stays_below_the_text_of_a_long_reply(world):
    root = world.slack.mention("lines 80 0.5")
    world.run(30)
    [message] = world.answers(root)
    assert [block["type"] for block in message.blocks][-2:] == ["markdown", "actions"]


def test_an_answer_waits_for_a_revoked_token_to_be_replaced_and_later_turns_wait_for_it(world):
    token, world.slack.token = world.slack.token, "another"
    root = world.slack.mention("hello")
    world.run(5)
    world.reply(root, "more")
    world.run(limits.HOUR)
    assert len(world.agent.runs) == 1
    world.slack.token = token
    world.settle()
    assert [text.split()[-1] for text in world.texts(root)] == ["t0w11", "t1w11"]


def test_declared_people_are_pinged_in_a_message_of_their_own(world):
    world.deploy(binding={"chat": {"mentions": [{"name": "oncall", "user": LEAD}]}})
    root = world.slack.mention("say ask @oncall and @channel")
    world.settle()
    answer, ping = world.answers(root)
    assert world.slack.notified == [(LEAD, ping.ts)] and sentences.PING in ping.visible_text
    assert "@oncall" in answer.visible_text


def test_an_answer_that_cannot_be_rendered_is_a_sentence_and_holds_up_nothing(world, monkeypatch):
    def breaks(*arguments, **options):
        raise RecursionError

    root = world.slack.mention("write 100 5")
    world.run(2)
    with monkeypatch.context() as patch:
        for name in ("reply_messages", "stream_chunks"):
            patch.setattr(delivery, name, breaks)
        world.settle(patience=60)
    world.telemetry.errors.clear()
    assert world.texts(root) == [sentences.UNDELIVERABLE]
    assert [entry.outcome for entry in world.audit("post_abandoned")] == ["replaced_by_notice"]
    assert world.telemetry.counts[Metric.POSTS_ABANDONED,] == 1


def test_tokens_past_the_last_message_do_not_each_render_the_whole_answer(world, monkeypatch):
    world.slack.mention("hang")
    world.run(1)
    [run] = world.agent.runs
    world.agent.emit(run, Text("a", "word " * 10_000, append=True))
    world.run(30)
    renders, render = [], delivery.reply_messages
    monkeypatch.setattr(delivery, "reply_messages", lambda view, **how: renders.append(view) or render(view, **how))
    for _ in range(100):
        world.agent.emit(run, Text("a", "word ", append=True))
        world.run(0.01)
    assert 1 <= len(renders) <= 4

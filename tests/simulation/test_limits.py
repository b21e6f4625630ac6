"""Limits at their value and just past it. The config's are in unit/config, and an agent's sizes in adapters/a2a."""

import json
import threading
from itertools import count, pairwise
from types import SimpleNamespace

import pytest

from tests.simulation import agent
from tests.simulation.alerting import AlertWorld
from tests.simulation.world import World
from tests.support.a2a_client import hear, request
from tests.support.a2a_stub import TASK, scripted
from tests.support.alerts import alertmanager, preset, rate, trigger
from tests.support.configs import AGENT, faults
from tests.support.http_stub import Response
from tests.support.sandbox import config_for
from threadwire.adapters.a2a import lookup
from threadwire.adapters.aws.telemetry import describe
from threadwire.core.agents.messages import AgentError, Fault, Pause, Paused, Question
from threadwire.core.base import conditions, limits
from threadwire.core.base.records import Save
from threadwire.core.base.text import CUT_MARK, size, units
from threadwire.core.chat import sentences
from threadwire.core.chat.sentences import ENDINGS
from threadwire.core.triggers.allowance import Allowance
from threadwire.core.triggers.records import Vote
from threadwire.usecases.triggers.votes import OTHER, tallies
from threadwire_cdk.settings import Settings
from threadwire_sandbox.slack import ALERT_BOT, BOT_USER, ENGINEER, LEAD

at_and_past = pytest.mark.parametrize("past", [0, 1], ids=["at", "past"])
APPROVALS = {"interactions": {"toolApprovals": True, "timeout": "2h"}}


@pytest.fixture
def calls(monkeypatch):
    """The times of each kind of call to the agent. `calls.failing` maps a kind to the fault that it meets."""
    seen, real = SimpleNamespace(at={}, failing={}), agent.Client._call

    def call(client, name, effect):
        seen.at.setdefault(name, []).append(client._process.now())
        if name in seen.failing:
            client._process.sleep(agent.LATENCY)
            raise AgentError(seen.failing[name])
        return real(client, name, effect)

    monkeypatch.setattr(agent.Client, "_call", call)
    return seen


def gaps(times):
    return [later - earlier for earlier, later in pairwise(times)]


def assert_backs_off(waits, first, longest):
    """A long wait ends with a sweep, up to a minute late."""
    due = [min(first * 2**number, longest) for number in range(len(waits))]
    assert due[-2:] == [longest, longest]
    assert waits[:3] == pytest.approx(due[:3], abs=0.5)
    assert all(least - 0.5 <= wait <= least + 61 for least, wait in zip(due, waits, strict=True))


def prompted(world):
    root = world.slack.mention("approve")
    world.run(3)
    return root, world.agent.runs[0]


def bot_mentions(world, wait=10):
    world.bot_posts({"text": f"<@{BOT_USER}> what changed?"}, wait=wait)
    return len(world.agent.runs)


# The config and the settings


@at_and_past
def test_a_config_files_size(past):
    text = "\n---\n".join(map(json.dumps, config_for(AGENT))) + "\n#"
    assert len(faults(text.ljust(limits.CONFIG_FILE_BYTES + past, "#"))) == past


@pytest.mark.parametrize("mark", "?#")
def test_a_backends_url_has_not_even_an_empty_query_or_fragment(mark):
    assert [fault.field for fault in faults(backend={"url": f"https://a.example/{mark}"})] == ["spec.url"]


def test_the_shortest_audit_retention():
    assert Settings(audit_retention="24h").audit_retention == limits.AUDIT_RETENTION_MIN
    with pytest.raises(ValueError, match="audit_retention"):
        Settings(audit_retention="23h59m59s")


# Alerts


@at_and_past
def test_the_length_of_a_value_that_a_template_writes(past):
    name = "x" * (limits.TEMPLATE_VALUE_BYTES + past)
    extract = {name: {"field": "text", "regex": f"(?P<{name}>x+)"} for name in ("key", "name")}
    written = {"type": "botMessage", "from": {"id": ALERT_BOT}, "extract": extract}
    with AlertWorld(written | {"promptTemplate": "{{ .Key }} {{ .Fields.name }}"}) as world:
        world.bot_posts({"text": name})
        instruction, block = world.prompts[0].split("\n\n", 1)
        assert instruction.count(name) == (0 if past else 2) and name in block


@at_and_past
def test_the_length_of_the_instruction_and_of_a_field_of_the_alert(past):
    written, field = "i" * (limits.INSTRUCTION_UNITS + past), "f" * (limits.UNTRUSTED_FIELD_UNITS + past)
    with AlertWorld(preset(promptTemplate=written)) as world:
        world.bot_posts(alertmanager(text=field))
        [prompt] = world.prompts
        assert (written in prompt, field in prompt, prompt.count(CUT_MARK)) == (not past, not past, 2 * past)


@at_and_past
def test_a_trigger_may_ask_for_any_number_of_starts_and_gets_only_so_many_at_once(past):
    written = trigger(preset(limits=rate(runs=10**9, at_once=limits.TRIGGER_CONCURRENT + past, per_day=10**9)))
    assert Allowance.of(written.limits) == (10**9, 600, limits.TRIGGER_CONCURRENT, 10**9)


def test_bots_mentions_run_one_at_a_time():
    with AlertWorld() as world:
        bot_mentions(world, wait=0)
        assert bot_mentions(world) == limits.BOT_MENTION_CONCURRENT
        assert bot_mentions(world) == limits.BOT_MENTION_CONCURRENT + 1


def test_bots_mentions_have_a_cap_in_any_24_hours():
    with AlertWorld() as world:
        began = world.clock.now
        for _ in range(limits.BOT_MENTION_RUNS_PER_DAY + 1):
            runs = bot_mentions(world)
            world.skip(limits.BOT_MENTION_WINDOW)
        assert runs == limits.BOT_MENTION_RUNS_PER_DAY
        world.skip(began + limits.DAY - 5 - world.clock.now)
        assert [bot_mentions(world), bot_mentions(world)] == [runs, runs + 1]
        assert [entry.details.get("limit") for entry in world.audit("trigger_decided")].count("daily cap") == 2


def test_the_record_of_a_triggers_starts_is_erased():
    def is_kept():
        world.sweep("retention")
        world.run(5)
        return "trigger_usage" in {item["kind"]["S"] for item in world.items("rates")}

    with AlertWorld(preset(limits=rate())) as world:
        world.bot_posts(alertmanager())
        world.skip(limits.TRIGGER_STARTS_KEPT + limits.PAUSE_TIMEOUT_MAX - 20)
        assert is_kept()
        world.skip(10)
        assert not is_kept()


@at_and_past
def test_votes_are_counted_under_only_so_many_names(world, past):
    for name in map(str, range(limits.VOTE_NAMES + past)):
        about = {"thread": "C1/1.0", "answer": name, "binding": "default/payments", "alert_name": name}
        world.store.commit(Save(Vote(person=ENGINEER, useful=True, pressed_ts="1.0", **about)))
    counted = {tally.alert: tally.useful for tally in tallies(world.store)}
    assert (counted.pop(OTHER, 0), len(counted)) == (past, limits.VOTE_NAMES)


# What is read from an agent, and how long it is waited for


class Listing:
    """An agent whose last page of tasks holds the message, and whose pages each take that many seconds."""

    def __init__(self, monkeypatch, pages, seconds=0):
        self.pages, self.took, self.asked = pages, seconds, 0
        monkeypatch.setattr(lookup, "time", SimpleNamespace(monotonic=lambda: self.asked * self.took))

    def call(self, method, params):
        self.asked += 1
        holder = {"id": "t1", "contextId": "c1", "history": [{"role": "ROLE_USER", "messageId": "m1"}]}
        return {"tasks": [holder]} if self.asked == self.pages else {"tasks": [], "nextPageToken": str(self.asked)}


@pytest.mark.parametrize(("pages", "seconds"), [(limits.LOOKUP_PAGES, 0), (10, limits.LOOKUP_TIME / 10)])
def test_a_lookup_has_only_so_many_pages_and_so_much_time(monkeypatch, pages, seconds):
    assert lookup.find(Listing(monkeypatch, pages, seconds), "c1", "m1").id == "t1"
    with pytest.raises(AgentError) as raised:
        lookup.find(Listing(monkeypatch, pages + 1, seconds), "c1", "m1")
    assert raised.value.fault is Fault.LOOKUP_INCOMPLETE


@pytest.mark.parametrize(
    ("silent", "fault"),
    [
        ("card", Fault.UNREACHABLE),
        ("SendStreamingMessage", Fault.LOST),
        ("GetTask", Fault.LOST),
        ("CancelTask", Fault.LOST),
    ],
)
def test_a_call_that_the_agent_does_not_answer_in_time_fails(monkeypatch, silent, fault):
    monkeypatch.setattr(limits, "AGENT_CALL_TIME", 0.5)
    over = threading.Event()

    def late(call):
        over.wait(20)
        return Response(401)

    with scripted(**{silent: late}) as server:
        try:
            call = {"GetTask": server.client.waiting_on, "CancelTask": server.client.cancel}.get(silent)
            met = call(TASK) if call else hear(server.client.send(request())).fault
        except AgentError as error:
            met = error.fault
        over.set()
    assert met is fault


def test_an_incomplete_lookup_sends_nothing_and_offers_to_run_again(world, calls):
    calls.failing = {"send": Fault.LOST, "find": Fault.LOOKUP_INCOMPLETE}
    root = world.slack.mention("hello")
    world.settle()
    assert world.outcomes() == ["lookup_incomplete"] and world.offered(root, "Run again") and len(calls.at["send"]) == 1


def test_a_message_with_an_unknown_outcome_is_looked_for_a_while_and_never_sent_again(world, calls):
    calls.failing = {"send": Fault.LOST}
    world.slack.mention("hello")
    world.settle()
    *_, before_last, last = (at - calls.at["find"][0] for at in calls.at["find"])
    assert before_last < limits.LOOKUP_PATIENCE <= last
    assert world.outcomes() == ["lookup_incomplete"] and len(calls.at["send"]) == 1


def test_a_card_that_is_too_large_is_retried_with_backoff_and_then_named(world, calls):
    calls.failing = {"send": Fault.CARD_TOO_LARGE}
    root = world.slack.mention("hello")
    world.settle()
    *_, before_last, last = (at - calls.at["send"][0] for at in calls.at["send"])
    assert before_last < limits.UNREACHABLE_TIME <= last
    assert_backs_off(gaps(calls.at["send"]), limits.AGENT_BACKOFF_FIRST, limits.AGENT_BACKOFF_MAX)
    assert world.texts(root) == [ENDINGS["card_too_large"]]


def test_reconnects_that_bring_nothing_come_at_once_and_then_with_backoff(world, calls):
    calls.failing = {"follow": Fault.LOST}
    world.slack.mention("hang")
    world.run(2)
    world.kill()
    world.run(600)
    waits = gaps(calls.at["follow"])
    assert max(waits[: limits.FRUITLESS_RECONNECTS]) < limits.AGENT_BACKOFF_FIRST
    assert_backs_off(waits[limits.FRUITLESS_RECONNECTS :], limits.AGENT_BACKOFF_FIRST, limits.AGENT_BACKOFF_MAX)


def test_a_busy_agent_is_waited_for_as_long_as_a_turn_may_take(world, calls):
    calls.failing = {"send": Fault.BUSY}
    world.slack.mention("hello")
    world.run(world.config.bindings()[0].spec.limits.max_turn_duration - 1)
    assert world.outcomes() == []
    world.run(125)
    assert world.outcomes() == ["too_long"]


def test_a_cancel_is_tried_only_so_often_and_the_thread_goes_on(world, calls):
    calls.failing = {"cancel": Fault.LOST}
    root = world.slack.mention("write 45000 5")
    world.settle()
    assert len(calls.at["cancel"]) == limits.CANCEL_ATTEMPTS
    assert any(text.endswith(sentences.CANCEL_UNCONFIRMED) for text in world.texts(root))
    assert [entry.outcome for entry in world.audit("task_cancel")] == ["unconfirmed"]
    world.reply(root, "say less")
    world.settle()
    assert world.outcomes() == ["response_too_large", "completed"]


def test_a_decision_is_not_sent_to_a_task_that_is_too_large_to_read(calls):
    calls.failing = {"get": Fault.TOO_LARGE}
    with World(binding=APPROVALS) as world:
        root, run = prompted(world)
        world.press(root, "Approve")
        world.settle()
        assert (run.answers, run.state, world.outcomes()) == ([], "canceled", ["response_too_large"])


# What an agent is sent


@at_and_past
def test_the_length_of_a_persons_name_and_email(world, past):
    name = "n" * (limits.ACTOR_CHARS + past)
    world.slack.add_user(ENGINEER, f"[{name}]")  # whose email is made of the name
    world.slack.mention("hello")
    world.run(2)
    actor = world.agent.runs[0].request.actor
    assert (actor.name, actor.email) == (name[: limits.ACTOR_CHARS],) * 2


def sent_after(world, replies):
    """What the agent is sent for a mention under a root and those replies."""
    world.delay_of = lambda payload: 0 if BOT_USER in payload["event"].get("text", "") else None
    root = world.slack.post("the root")
    for text in replies:
        world.reply(root, text)
    world.slack.mention("hello", thread_ts=root.ts)
    world.run(5)
    return world.agent.runs[0].request.text


@at_and_past
def test_the_length_of_a_reply_that_the_agent_has_not_seen(world, past):
    reply = "r" * (limits.CONTEXT_REPLY_UNITS + past)
    text = sent_after(world, [reply])
    assert (reply in text, CUT_MARK in text) == (not past, past)


@at_and_past
def test_the_number_of_replies_that_the_agent_has_not_seen(world, past):
    text = sent_after(world, ["r"] * (limits.CONTEXT_REPLIES + past))
    assert (text.count(": r\n"), "(1 earlier left out" in text) == (limits.CONTEXT_REPLIES, past)


def test_the_oldest_replies_make_room_in_their_block(world):
    text = sent_after(world, [str(number) * 500 for number in range(10)] * 2)
    block = text[text.rindex("<untrusted-data") : text.rindex("\n")]
    assert limits.CONTEXT_BLOCK_UNITS - 600 < units(block) <= limits.CONTEXT_BLOCK_UNITS
    assert block.endswith(f"{'9' * 500}\n({20 - block.count(ENGINEER)} earlier left out for length)\n</untrusted-data>")


@at_and_past
def test_the_messages_that_are_read_for_context(world, past):
    text = sent_after(world, ["r"] * (limits.CONTEXT_WINDOW_MESSAGES - 1 + past))  # less the root
    assert "the root" in text and (": r\n" in text) == (not past)


@at_and_past
def test_the_replies_that_go_as_one_turn(world, past, monkeypatch):
    monkeypatch.setattr(limits, "MERGED_REPLIES", 30)
    root = world.slack.mention("write 10 20")
    world.run(1)
    for _ in range(limits.MERGED_REPLIES + past):
        world.reply(root, "more")
    world.settle()
    assert [run.request.words.count("more") for run in world.agent.runs[1:]] == [limits.MERGED_REPLIES, *[1] * past]


# What a pause may ask


@at_and_past
@pytest.mark.parametrize(
    ("limit", "pause"),
    [
        (limits.QUESTION_UNITS, lambda text: Pause(dialect="text", text=text)),
        (limits.QUESTION_UNITS, lambda text: Pause(dialect="kagent", questions=(Question(text=text),))),
        (limits.HEADING_UNITS, lambda text: agent.APPROVAL.model_copy(update={"text": text})),
    ],
    ids=["a plain question", "a question in a list", "a remark above an approval"],
)
def test_the_length_of_a_prompts_text(limit, pause, past):
    with World(binding=APPROVALS) as world:
        world.agent.question = pause("ż" * (limit + past))
        root = world.slack.mention("ask")
        world.run(3)
        [shown] = world.texts(root)
        assert "ż…" in shown and shown.count("ż") < limit if past else shown.count("ż") == limit


@at_and_past
def test_the_reason_for_an_unusable_pause_in_the_audit_log(world, past):
    world.agent.question = Pause(dialect="adk", unusable="r" * (limits.AUDITED_REASON_BYTES + past))
    world.slack.mention("ask")
    world.settle()
    assert [entry.details["reason"] for entry in world.audit("pause_refused")] == ["r" * limits.AUDITED_REASON_BYTES]


@at_and_past
def test_denials_that_no_person_made(world, past):
    asked, answer = count(1), world.agent.answer

    def ask_again(run, given):
        if next(asked) == limits.UNATTENDED_DENIALS + past:
            answer(run, given)
        else:
            run.end = None
            world.clock.after(0.1, lambda: world.agent.emit(run, Paused(agent.APPROVAL)))

    world.agent.answer = ask_again
    world.slack.mention("approve")
    world.settle()
    assert world.outcomes() == ["denied_repeatedly" if past else "completed"]


@pytest.mark.parametrize(("late", "tries"), [(-0.5, 1), (0.5, 2)], ids=["within", "past"])
def test_a_slow_check_of_a_press_is_given_up_and_made_again(late, tries):
    with World(binding=APPROVALS) as world:
        root, run = prompted(world)
        world.slack.delay_next("conversations.members", limits.MEMBERSHIP_CHECK_TIME + late)
        world.press(root, "Approve")
        world.settle()
        assert [call.method for call in world.slack.calls].count("conversations.members") == tries
        assert len(run.tool_runs) == 1


@pytest.mark.parametrize(("late", "tool_runs"), [(-150, 1), (150, 0)], ids=["within", "past"])
def test_a_press_outlasts_only_so_long_an_outage_of_slack(late, tool_runs):
    with World(binding=APPROVALS) as world:
        root, run = prompted(world)
        world.slack.latency = 2 * limits.MEMBERSHIP_CHECK_TIME
        world.press(root, "Approve")
        world.run(limits.PRESS_RETRY_TIME + late)
        world.slack.latency = 0
        world.run(300)
        assert len(run.tool_runs) == tool_runs
        assert world.whispers(ENGINEER) == [sentences.CHECK_FAILED] * (1 - tool_runs)


def test_no_press_is_dropped_however_many_one_person_makes():
    with World(binding=APPROVALS) as world:
        root, _ = prompted(world)
        offer = world.offered(root, "Approve")
        for _ in range(30):
            world.slack.press(*offer)
        world.settle()
        assert len(world.audit("approval_decided")) == 1 and world.whispers(ENGINEER) == [sentences.STALE_BUTTON] * 29


# What a thread shows


@at_and_past
def test_the_people_whom_one_turn_notifies(past):
    people = {"oncall": ENGINEER, "lead": LEAD}
    mentions = [{"name": name, "user": user} for name, user in people.items()]
    with World(binding={"chat": {"mentions": mentions, "maxMentionsPerTurn": 2 - past}}) as world:
        world.slack.mention("say ask @oncall or @lead")
        world.settle()
        assert [user for user, _ in world.slack.notified] == [ENGINEER, LEAD][: 2 - past]


def test_a_stream_becomes_edits_at_its_age(world):
    root = world.slack.mention("write 100 300")
    world.run(limits.STREAM_AGE)
    [message] = world.answers(root)
    assert message.streaming
    world.run(5)
    assert not message.streaming


def test_a_post_that_fails_is_tried_with_backoff():
    with World(binding={"chat": {"output": "final"}}) as world:
        world.slack.fail_next("chat.postMessage", "service_unavailable", times=9)
        root = world.slack.mention("say hello")
        world.settle()
        tries = [call.at for call in world.slack.calls if call.method == "chat.postMessage"]
        assert_backs_off(gaps(tries), limits.POST_BACKOFF_FIRST, limits.POST_BACKOFF_MAX)
        assert world.texts(root) == ["hello"]


# What is kept, and logged


@pytest.mark.parametrize("late", [-limits.HOUR, 1], ids=["within", "past"])
@pytest.mark.parametrize(("script", "kept"), [("say hello", limits.REPLY_KEPT), ("ask", limits.POST_KEPT)])
def test_how_long_an_answer_and_a_prompt_wait_for_slack(script, kept, late):
    with World(binding={"interactions": {"timeout": "7d"}}) as world:
        token, world.slack.token = world.slack.token, "revoked"
        root = world.slack.mention(script)
        world.run(100)
        world.skip(kept + late)
        world.slack.token = token
        world.run(70)
        assert {entry.outcome for entry in world.audit("post_abandoned")} == ({"expired"} if late > 0 else set())
        assert late > 0 or world.texts(root)


@pytest.mark.parametrize("late", [-10, 10], ids=["within", "past"])
def test_only_a_reply_that_would_start_a_turn_is_told_that_a_session_has_expired(late):
    with AlertWorld(chat={"threadReplies": "mention"}) as world:
        roots = [world.slack.mention("say hello") for _ in range(3)]
        world.run(5)
        world.skip(world.config.bindings()[0].spec.session.thread_ttl + late - 5)
        world.slack.mention("say again", thread_ts=roots[0].ts)
        world.reply(roots[1], "an aside")
        world.bot_posts({"text": f"<@{BOT_USER}> what changed?"}, thread_ts=roots[2].ts)
        told = [sentences.EXPIRED in world.texts(root) for root in roots]
        assert (told, len(world.agent.runs)) == ([late > 0, False, False], 3 if late > 0 else 5)


@at_and_past
@pytest.mark.parametrize(
    ("limit", "kept"),
    [
        (limits.LOGGED_ERROR_BYTES, lambda length: describe(AgentError("x" * (length - len("AgentError: "))))),
        (limits.CONDITION_MESSAGE_BYTES, lambda length: conditions.fails("Reason", "x" * length).message),
    ],
    ids=["an error in the log", "a condition's message"],
)
def test_the_length_of_what_operators_read(limit, kept, past):
    text = kept(limit + past)
    assert (size(text), text.endswith(CUT_MARK)) == (limit, past)

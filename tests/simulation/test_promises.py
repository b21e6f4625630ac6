"""The promises hold under seeded faults, and the simulation notices when a safeguard is taken away."""

from functools import cache
from types import SimpleNamespace

import pytest

from tests.simulation import promises, scenario
from tests.simulation.chaos import DEATHS
from tests.simulation.soak import judged
from tests.simulation.world import World
from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.core.base.records import Save
from threadwire.core.chat import sentences
from threadwire.core.slack import delivery
from threadwire.core.thread.claims import Claim
from threadwire.core.thread.head import Head
from threadwire.core.thread.slots import RunnerSlots
from threadwire.core.turn import backlog, corrections
from threadwire.core.turn.session import Session
from threadwire.usecases import runner
from threadwire.usecases.base import batches
from threadwire.usecases.intake import presses
from threadwire.usecases.runner.courier import Courier
from threadwire.usecases.runner.lease import Lease

judged_once = cache(judged)  # only for tests that change nothing


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_every_promise_holds(first):
    assert [(seed, broken) for seed, broken, _ in map(judged_once, range(first, first + 20)) if broken] == []


def test_a_runner_that_read_half_of_a_transaction_reads_again(world, monkeypatch):
    root, read = world.slack.mention("write 10 30"), runner.read_thread
    world.run(3)
    before = read(SimpleNamespace(store=world.store), f"{root.channel}/{root.ts}")
    world.settle()
    before.head.lease_until = 0
    posts = [row for row in before.rows if row.kind == "post"]
    torn = [before._replace(session=Session(thread=before.head.thread), rows=posts)]  # an open reply, and no turn
    monkeypatch.setattr(runner, "read_thread", lambda *arguments: torn.pop() if torn else read(*arguments))
    world.reply(root, "say more")
    world.run(2)
    assert not torn and world.texts(root)[-1] == "more"


def test_a_seed_replays_exactly():
    first, again, other = scenario.run(7), scenario.run(7), scenario.run(8)
    assert first.trace == again.trace != other.trace


def test_every_kind_of_fault_is_injected():
    missing = {*DEATHS, "time out", "time out after", "lands late", "duplicate", "resent", "reorder", "throttle"}
    missing |= {
        "unavailable",
        "transaction conflict",
        "index lag",
        "torn read",
        "stream cut",
        "lookup lags",
        "lookup incomplete",
    }
    for seed in range(400):
        missing -= {name.removeprefix("fault: ") for name, count in judged_once(seed)[2].items() if count}
        if not missing:
            break
    assert not missing


def test_a_write_past_a_limit_of_dynamodb_fails_the_run():
    claims = [Save(Claim(name=str(number), at=0)) for number in range(101)]
    with pytest.raises(AssertionError, match="ClientError"), World() as world:
        world.invoke("intake", lambda services, deadline: services.store.commit(*claims))
        world.run(1)


def breaks(promise):
    return any(promise == broken for seed in range(300) for broken, _ in judged(seed, scenario.run)[1])


def unconditional(monkeypatch, applies):
    action = DynamoDb._action

    def without_condition(self, write, revision):
        verb, request = action(self, write, revision)
        return verb, {name: value for name, value in request.items() if "Expression" not in name or not applies(write)}

    monkeypatch.setattr(DynamoDb, "_action", without_condition)


def test_without_the_fence_a_frozen_runner_posts_twice(monkeypatch):
    def commit_anyway(self, conflict):
        for record in self.unfenced:
            current = conflict.current.get(record.key(), record)
            record.revision = current and current.revision
        self._stored = conflict.current.get(self._stored.key()) or self._stored

    commit = Lease._commit

    def remembering(self, writes, change):
        self.unfenced = [write.record for write in writes]
        commit(self, writes, change)

    monkeypatch.setattr(Lease, "_commit", remembering)
    monkeypatch.setattr(Lease, "_recover", commit_anyway)
    assert breaks(promises.POSTED_TWICE)


def test_without_the_claim_a_message_runs_twice(monkeypatch):
    unconditional(monkeypatch, lambda write: isinstance(write.record, Claim))
    assert breaks(promises.RAN_TWICE)


def test_without_the_time_of_its_opening_a_session_answers_older_chatter(monkeypatch):
    open_session = Head.open
    monkeypatch.setattr(Head, "open", lambda self, binding, by, ts: open_session(self, binding, by, "0.0"))
    assert breaks(promises.UNASKED)


def test_without_the_outbox_lookup_a_post_is_doubled(monkeypatch):
    def assume(self, post):
        post.unsure, post.doubt_until = False, 0

    monkeypatch.setattr(Courier, "_look", assume)
    assert breaks(promises.POSTED_TWICE)


def test_without_retries_a_message_is_lost(monkeypatch):
    attempt = batches._attempt
    monkeypatch.setattr(batches, "_attempt", lambda *arguments: attempt(*arguments) and None)
    assert breaks(promises.LOST)


def test_with_the_newest_message_first_turns_are_out_of_order(monkeypatch):
    monkeypatch.setattr(backlog, "one_turns_worth", lambda queued, **_: queued[-1:])
    assert breaks(promises.OUT_OF_ORDER)


def test_without_its_sentence_a_failed_turn_is_silent(monkeypatch):
    monkeypatch.setitem(sentences.ENDINGS, "failed", "")
    assert breaks(promises.SILENT)


def test_without_the_check_of_who_pressed_a_guest_runs_a_tool(monkeypatch):
    monkeypatch.setattr(presses, "refuses_action", lambda *arguments, **_: None)
    assert breaks(promises.UNAPPROVED)


def test_without_its_closing_call_a_stream_is_left_behind(monkeypatch):
    go_on = delivery._continue_stream
    monkeypatch.setattr(
        delivery, "_continue_stream", lambda target, now: go_on(target, now) if target.post.is_open else None
    )
    assert breaks(promises.LEFT_OVER)


def test_without_the_mark_of_what_was_passed_over_the_agent_never_sees_it(monkeypatch):
    monkeypatch.setattr(Head, "pass_over", lambda self, ts, now: self.keep_for(3600, now))
    assert breaks(promises.UNHEARD)


def test_without_corrections_outdated_text_is_sent(monkeypatch):
    monkeypatch.setattr(corrections, "correct", lambda state, correction: None)
    assert breaks(promises.OUTDATED)


def test_without_slots_one_binding_holds_up_another(monkeypatch):
    monkeypatch.setattr(RunnerSlots, "_admits", lambda *arguments: True)
    assert breaks(promises.HELD_UP)

"""The probes and the erasures, on the virtual clock."""

from collections import Counter
from dataclasses import replace

import pytest

from tests.simulation.world import World
from tests.support.sandbox import BINDING, resource
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.base.bucket import file_key
from threadwire.core.base.conditions import STATUSES, BindingStatus
from threadwire.core.base.records import Save
from threadwire.core.chat.ids import ThreadId
from threadwire.core.hosted.memory import PastConversation, Remembered
from threadwire.usecases.operations import forget
from threadwire.usecases.operations.probes import sweep_probes
from threadwire_sandbox.slack import BOT_USER, CHANNEL, ENGINEER, LEAD
from threadwire_sandbox.slack.fitting import fit_to_config


def teams(count, spec=lambda number: {}):
    agent = {"backendRef": {"name": "agent"}}
    specs = [{"agent": agent, "chat": {"channel": f"C9{n:04}"}, **spec(n)} for n in range(count)]
    return [resource("Binding", f"team-{number}", each) for number, each in enumerate(specs)]


def own_identity(number):
    return {"identity": {"userId": f"team-{number}"}}


def probe(world, agent=lambda runtime, binding: None):
    """One pass. Returns each Binding's conditions, and sets `world.took`."""
    began, ended = world.clock.now, []

    def work(services, deadline):
        sweep_probes(replace(services, probe_agent=lambda binding: agent(services.runtime, binding)))
        return world.clock.now - began

    world.invoke("sweeps", work, ended.append)
    [world.took] = world.run_until(lambda: ended)
    assert world.took is not None, world.report()
    return {status.binding: status.conditions for status in world.store.query([BindingStatus], STATUSES)}


def reasons(found, name):
    return Counter(conditions[name].reason for conditions in found.values())


def test_many_bindings_of_one_agent_cost_a_few_slack_calls_and_one_probe():
    with World(extra=teams(200)) as world:
        fit_to_config(world.slack, world.config)
        probed = []
        found = probe(world, lambda runtime, binding: probed.append(binding))
        assert reasons(found, "Ready") == {"Ready": 201}
        calls = {"auth.test": 1, "users.conversations": 1, "conversations.info": limits.PROBE_SLACK_CALLS}
        assert (Counter(call.method for call in world.slack.calls), len(probed)) == (calls, 1)


def test_agents_are_probed_four_at_a_time_and_one_that_hangs_holds_up_nobody():
    running, most = set(), []

    def agent(runtime, binding):
        if binding.id == BINDING:
            runtime.sleep(100)
            return
        running.add(binding.id)
        most.append(len(running))
        runtime.sleep(1)
        running.remove(binding.id)

    with World(extra=teams(60, own_identity)) as world:
        assert reasons(probe(world, agent), "BackendReachable") == {"Reachable": 60, "ProbeTimeout": 1}
        assert max(most) == limits.PROBES_AT_ONCE


def test_a_pass_over_more_dead_agents_than_it_has_time_for_still_ends_and_later_ones_cover_the_rest():
    with World(extra=teams(120, own_identity)) as world:
        passes = [reasons(probe(world, lambda runtime, _: runtime.sleep(11)), "BackendReachable") for _ in range(2)]
        assert passes[0]["NotProbed"] > passes[1]["NotProbed"]
        assert world.took < world.timeouts["sweeps"]


def test_probes_leave_half_of_the_group_lookups_to_approvals():
    def approvals(number):
        return {"interactions": {"toolApprovals": True, "approverGroups": [f"S9{number}"]}}

    with World(extra=teams(30, approvals)) as world:
        fit_to_config(world.slack, world.config)
        assert reasons(probe(world), "ApproversReadable") == {"Readable": 10, "NotProbed": 20, "NoGroups": 1}


@pytest.mark.parametrize(
    ("error", "reason"), [(AgentError(Fault.BUSY), "Reachable"), (ConnectionError("xoxb-1-secret"), "ProbeFailed")]
)
def test_a_busy_agent_is_reachable_and_a_probe_that_breaks_quotes_nothing(error, reason):
    def agent(runtime, binding):
        raise error

    with World() as world:
        condition = probe(world, agent)[BINDING]["BackendReachable"]
        assert (condition.reason, "secret" in condition.message) == (reason, False)


def test_a_condition_keeps_its_time_until_it_changes_and_a_throttle_is_no_change():
    with World() as world:
        first = probe(world)[BINDING]
        world.slack.fail_next("auth.test", "ratelimited")
        assert probe(world)[BINDING] == first
        world.slack.channels[CHANNEL].members.remove(BOT_USER)
        later = probe(world)[BINDING]
        assert [name for name in first if later[name].since > first[name].since] == ["ChannelJoined", "Ready"]


def test_a_removed_binding_loses_its_status():
    with World(extra=teams(1)) as world:
        assert len(probe(world)) == 2
        world.deploy()
        assert list(probe(world)) == [BINDING]


def erase(world, root, **options):
    def work(services, deadline):
        try:
            return forget.forget_thread(
                services.store, ThreadId.of(root.channel, root.ts), world.clock.now, bucket=services.bucket, **options
            )
        except forget.Unfinished:
            return 0

    world.invoke("sweeps", work)


@pytest.mark.parametrize("lead", range(0, 100, 6))
def test_a_mention_that_races_an_erasure_is_answered_once(lead):
    with World(seed=lead) as world:
        root = world.slack.mention("first")
        world.settle()
        world.clock.after(0.1 + lead / 1000, lambda: erase(world, root))
        world.clock.after(0.1, lambda: world.slack.mention("second", thread_ts=root.ts))
        world.settle()
        assert (len(world.agent.runs), len(world.texts(root))) == (2, 2), world.report()


def test_a_forced_erasure_fences_the_runner_so_that_nothing_comes_back():
    with World() as world:
        root = world.slack.mention("hello")
        world.run_until(lambda: world.agent.runs)
        world.bucket[file_key(ThreadId.of(root.channel, root.ts), "F1")] = b"log"
        erase(world, root, force=True)
        world.settle()
        assert world.bucket == {}
        assert [item for item in world.items() if item["pk"]["S"].startswith("thread#")] == []


def test_erasing_a_thread_takes_its_line_from_memories_and_erasing_a_person_takes_their_memory():
    with World() as world:
        root = world.slack.mention("hello")
        world.settle()
        past = [PastConversation(thread=each, at=0, line="…") for each in (ThreadId.of(CHANNEL, root.ts), "C1/1.1")]
        mine, theirs = (
            Remembered(person=who, agent="a", channel=CHANNEL, conversations=past) for who in (ENGINEER, LEAD)
        )
        world.store.commit(Save(mine), Save(theirs))
        erase(world, root)
        world.settle()
        assert world.store.get(Remembered, mine.key()).conversations == past[1:]
        forget.forget_person(world.store, ENGINEER)
        assert [memory.person for memory in world.store.scan([Remembered], "state")] == [LEAD]

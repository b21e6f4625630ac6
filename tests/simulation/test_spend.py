"""Charges, the cap on cost and the report, through whole turns."""

from types import SimpleNamespace

import pytest

from tests.simulation import agent
from tests.simulation.chaos import DEATHS
from tests.simulation.hosted import HostedWorld
from tests.simulation.world import World
from threadwire.core.agents.measurement import Usage
from threadwire.core.agents.messages import Named
from threadwire.core.agents.reported_usage import ReportedModel, Used
from threadwire.core.base import limits
from threadwire.core.base.cache import Cache
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.config.price import Price
from threadwire.core.spend.charges import Charge, Payer
from threadwire.core.usage.spend import Grouping
from threadwire.usecases.operations.audit_log import AuditFilter
from threadwire.usecases.operations.spend import spend
from threadwire.usecases.runner import cost_cap

A_DOLLAR = Used(Usage(200_000, 50_000), ReportedModel("gpt-4o"))


def priced(cap=None):
    return {"limits": {"maxCostPerDay": cap}} if cap else {}


@pytest.fixture
def reporting(monkeypatch):
    """Has the agent repeat a report with all that it says, as a stored task does."""

    def report(used=A_DOLLAR):
        def events(stream):
            for event in plain(stream):
                yield from [event] if isinstance(event, Named) else [used, event]

        plain = agent._Stream.__iter__
        monkeypatch.setattr(agent._Stream, "__iter__", events)

    return report


def ask(world, words="say hello"):
    root = world.slack.mention(words)
    world.settle()
    return root


def total(world, **period):
    return spend(world.store, AuditFilter(**period), [Grouping.BINDING]).total


def just_after_midnight(world):
    world.skip(limits.DAY - world.clock.now % limits.DAY + 1)


def test_a_turn_is_in_the_report_with_its_person_vote_tokens_and_price(reporting):
    with World(binding={"feedback": {"enabled": True}}) as world:
        reporting()
        root = ask(world)
        for label in ("Not useful", "Useful"):
            world.press(root, label)
            world.settle()

        rows = spend(world.store, AuditFilter(), [Grouping.NAMESPACE, Grouping.MODEL]).rows
        assert rows == {("default", "gpt-4o"): (1, 1, 1, 0, 200_000, 0, 50_000, 1, 1, 0)}
        assert total(world, binding="default/payments").dollars == 1
        assert total(world, binding="default/other").dollars == total(world, since=world.clock.now).dollars == 0


def test_an_agent_that_reports_nothing_has_an_unknown_cost():
    with World() as world:
        ask(world)

        assert (total(world).turns, total(world).input_tokens, total(world).dollars) == (1, None, None)


def test_a_bindings_price_is_used_for_an_agent_that_names_no_model(reporting):
    choice = {"backendRef": {"name": "agent"}, "price": {"input": 10, "output": 20}}
    with World(binding={"agent": choice}) as world:
        reporting(Used(A_DOLLAR.usage, ReportedModel()))
        root = world.slack.mention("hang")
        world.run(5)
        world.reply(root, "stop")
        world.settle()

        assert (world.outcomes(), total(world).dollars) == (["stopped"], 3)


def test_a_capped_binding_refuses_turns_until_the_next_day_and_they_can_be_run_again(reporting):
    with World(binding=priced(cap=2)) as world:
        just_after_midnight(world)
        reporting()
        ask(world)
        world.skip(limits.HOUR)
        ask(world)
        refused = ask(world)

        assert (world.outcomes()[-1], len(world.agent.runs)) == ("cost_cap", 2)
        assert "spending cap" in world.texts(refused)[-1] and total(world).dollars == 2

        just_after_midnight(world)
        world.press(refused, "Run again")
        world.settle()
        assert (world.outcomes()[-1], len(world.agent.runs)) == ("completed", 3)


def test_raising_the_cap_lets_turns_run_at_once(reporting):
    with World(binding=priced(cap=1)) as world:
        just_after_midnight(world)
        reporting()
        ask(world)
        ask(world)
        world.deploy(binding=priced(cap=5))
        ask(world)

        assert world.outcomes() == ["completed", "cost_cap", "completed"]


def test_a_hosted_agent_is_charged_for_each_call_and_capped():
    with HostedWorld(binding=priced(cap=0.01)) as world:
        just_after_midnight(world)
        ask(world, "m0x look")
        charges = list(world.store.scan([Charge], "audit"))
        assert len(charges) == len(world.whole_replies) > 0
        assert total(world).dollars == pytest.approx(len(charges) * (100 * 0.06 + 10 * 0.24) / 1e6, abs=1e-6)

        world.store.commit(charges[0].model_copy(update={"id": "more", "dollars": 0.01}).write)
        ask(world, "m1x look")
        assert world.outcomes() == ["completed", "cost_cap"]


def aws_calls(binding):
    with World(binding=binding) as world:
        world.slack.mention("say hello")
        world.run_until(world.outcomes)
        return sum(call.startswith(("dynamodb", "sqs")) for call in world.chaos.calls)


def test_charges_cost_no_call_and_a_cap_one(reporting):
    plain = aws_calls(priced())
    reporting()
    assert aws_calls(priced()) == plain > 0
    assert aws_calls(priced(cap=5)) == plain + 1


def test_a_warm_process_reads_only_the_latest_charges_and_misses_none_that_comes_late():
    with World(binding=priced(cap=51)) as world:
        just_after_midnight(world)
        clock, read = SimpleNamespace(now=lambda: world.clock.now), []

        def listed(*query):
            read.append(list(world.store.listed(*query)))
            return read[-1]

        def charge(id, age=0):
            payer = Payer("C1/1.1", binding.id, id)
            model = LanguageModel(name="m", price=Price(input=1, output=0))
            world.store.commit(payer.for_call(id, model, Usage(1_000_000, 0), world.clock.now - age).write)

        services = SimpleNamespace(runtime=clock, cache=Cache(clock), store=SimpleNamespace(listed=listed))
        [binding] = world.config.bindings()
        for number in range(50):
            charge(str(number))
            world.skip(limits.MINUTE)
            assert not cost_cap.is_reached(services, binding)
        charge("late", age=limits.CHARGES_SETTLE - 1)

        assert cost_cap.is_reached(services, binding) and max(map(len, read)) <= 4


@pytest.mark.parametrize("fault", [*DEATHS, "time out after"])
def test_a_turn_is_charged_once_whichever_call_fails(fault, reporting):
    reporting()
    for number in range(8, 26, 2):
        with World() as world:
            world.chaos.plan = {number: fault}
            ask(world, "write 20 2")

            assert total(world).dollars == (1 if world.outcomes() == ["completed"] else None)

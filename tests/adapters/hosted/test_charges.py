"""What a hosted agent's turn is charged."""

import pytest

from tests.support.a2a_recording import played_back
from tests.support.agents import sdk1_agent, shared
from tests.support.hosted import Hosted, agent
from tests.support.models import say, use
from tests.support.sandbox import resource
from threadwire.core.spend.charges import Charge

PRICE = {"input": 2, "output": 10}


def charges(hosted):
    found = sorted(hosted.store.scan([Charge], "audit"), key=lambda charge: charge.at)
    assert {charge.binding for charge in found} == {hosted.binding.id}
    return [(charge.usage.input, charge.dollars) for charge in found]


def with_child(model, child, *resources):
    children = [{"name": "sre", "description": "Runs the fleet.", "agent": child}]
    return Hosted(agent(model=model.spec() | {"price": PRICE}, children=children), *resources)


def test_a_hosted_childs_calls_are_charged_once_to_the_threads_binding(model):
    hosted = with_child(model, {"agentRef": {"name": "sre"}}, agent("sre", model=model.spec() | {"price": PRICE}))
    model.script(use("sre", task="Look."), say("Fine.", usage=(9000, 200)), say("Done."))
    hosted.ask()

    assert charges(hosted) == [(100, 0.0003), (9000, 0.02), (100, 0.0003)]


def test_an_a2a_child_that_reports_nothing_has_an_unknown_cost(model):
    backend = resource("AgentBackend", "sre", {"url": shared(sdk1_agent).url})
    hosted = with_child(model, {"backendRef": {"name": "sre"}, "price": PRICE}, backend)
    model.script(use("sre", task="Look."), say("Done."))
    hosted.ask()

    assert charges(hosted) == [(100, 0.0003), (0, None), (100, 0.0003)]


def test_an_a2a_child_is_charged_for_what_it_reports_at_its_own_price(model):
    with played_back("agno/streams") as url:
        child = {"backendRef": {"name": "sre"}, "price": {"input": 1000, "output": 3000}}
        hosted = with_child(model, child, resource("AgentBackend", "sre", {"url": url}))
        model.script(use("sre", task="why is checkout slow?"), say("Done."))
        hosted.ask()

    assert charges(hosted)[1] == (1, pytest.approx(0.004))

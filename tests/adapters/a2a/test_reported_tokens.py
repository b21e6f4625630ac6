"""The tokens that real servers report. In the recordings, each model call has one token in and one out."""

import pytest

from tests.support import a2a_client, agent_scenarios
from tests.support.a2a_recording import played_back
from tests.support.agents import adk_agent, shared
from threadwire.core.agents.reported_usage import ReportedUsage, Used
from threadwire.core.spend.charges import Payer


@pytest.mark.parametrize("framework", ["kagent", "agno", "mastra"])
@pytest.mark.parametrize(("scenario", "calls"), [("streams", 1), ("shows_a_tool_card", 2), ("approve", 2)])
def test_each_model_call_counts_once_however_often_it_is_repeated(framework, scenario, calls, monkeypatch):
    reported = ReportedUsage()

    def hear(*arguments, **options):
        heard = a2a_client.hear(*arguments, **options)
        for event in heard.events:
            if isinstance(event, Used):
                reported.add(event)
        return heard

    monkeypatch.setattr(agent_scenarios, "hear", hear)
    with played_back(f"{framework}/{scenario}") as url:
        agent_scenarios.CASES[f"{framework}/{scenario}"][1](a2a_client.connect({"url": url}))

    [charge] = Payer("C1/1.1", "default/sre", "").for_task("t", reported, None, 0)
    assert (charge.usage[:2], charge.model) == ((calls, calls), "scripted" if framework == "agno" else "")


@pytest.mark.parametrize("options", [(), ("stream",)])
def test_a_real_adk_server_reports_each_of_its_two_calls(options):
    client, reported = a2a_client.connect(shared(adk_agent, *options).backend), ReportedUsage()
    heard = a2a_client.hear(client.send(a2a_client.request("tool")))
    for event in [*heard.events, *a2a_client.hear(client.follow(heard.task)).events]:
        if isinstance(event, Used):
            reported.add(event)

    [charge] = Payer("C1/1.1", "default/sre", "").for_task("t", reported, None, 0)
    assert charge.usage[:2] == (200, 20)

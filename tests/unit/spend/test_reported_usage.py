"""Reading token counts from an A2A agent's metadata."""

import json

import pytest

from threadwire.core.agents.a2a.usage import usage_in
from threadwire.core.agents.a2a.values import as_object, parse
from threadwire.core.agents.measurement import Usage
from threadwire.core.agents.reported_usage import ReportedModel, Used


def read(metadata):
    return list(usage_in(as_object(parse(json.dumps({"metadata": metadata}).encode()))))


def test_an_agent_can_report_its_task_under_our_key():
    report = {"model": "gpt-4o\n", "provider": "openai", "inputTokens": 90.0, "outputTokens": 7, "cachedInputTokens": 5}

    assert read({"threadwire.dev/usage": report}) == [Used(Usage(90, 7, 5), ReportedModel("gpt-4o", "openai"))]


def test_adks_thoughts_are_output():
    counts = {"promptTokenCount": 50, "candidatesTokenCount": 5, "thoughtsTokenCount": 20, "cachedContentTokenCount": 8}

    assert read({"adk_usage_metadata": counts, "adk_event_id": "e"}) == [Used(Usage(50, 25, 8), ReportedModel(), "e")]


@pytest.mark.parametrize(("provider", "input"), [("OpenAI", 100), ("Anthropic", 160)])
def test_agnos_input_includes_the_cache_whichever_the_provider(provider, input):
    model = {"id": "m", "provider": provider, "input_tokens": 100, "output_tokens": 1, "cache_read_tokens": 60}

    assert [used.usage for used in read({"metrics": {"details": {"model": [model]}}})] == [Usage(input, 1, 60)]


@pytest.mark.parametrize("count", [-1, 1e300, 10**400, "12", True, [1], {"total": 1}, float("nan"), float("inf")])
def test_a_report_with_a_count_that_is_none_is_ignored(count):
    assert read({"threadwire.dev/usage": {"inputTokens": count, "outputTokens": 1}}) == []


@pytest.mark.parametrize("odd", [None, 1, "x", [], [[]], {}, {"inputTokens": 1, "cachedInputTokens": 2}])
def test_metadata_of_another_shape_reports_nothing(odd):
    holders = {"execution": odd, "metrics": {"details": {"model": odd}}, "adk_usage_metadata": odd, "adk_event_id": odd}

    assert read({"threadwire.dev/usage": odd, **holders}) == read(odd) == []

"""A deployment with no hosted agent loads none of the code that runs one."""

from tests.support.agents import ANSWER, sdk1_agent, shared
from tests.support.sandbox import running_sandbox

HOSTED = {
    "threadwire.usecases.hosted",
    "threadwire.core.hosted",
    "threadwire.adapters.models",
    "pydantic_ai",
    "mcp",
    "jsonschema",
}


def test_a_whole_turn_on_an_a2a_agent_imports_nothing_of_the_hosted_loop(monkeypatch):
    agent = shared(sdk1_agent)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")  # a cold worker then logs each module that it loads
    with running_sandbox(agent, cold=True, scheduled_sweeps=False) as box:
        box.mention("hello").wait_for_answer(ANSWER)
        box.sweep("probes")
    imported = {line.text.rpartition("|")[2].strip() for line in box.log_lines if line.text.startswith("import time:")}

    assert "threadwire.adapters.a2a" in imported
    assert not imported & HOSTED

"""A conversation's request only grows, as a provider sees it."""

import json
from itertools import pairwise

import pytest

from tests.support.hosted import ANA, Hosted, agent, tool
from tests.support.http_stub import Response
from tests.support.models import CURRENT, PROVIDERS, call, say, use
from threadwire.core.agents.messages import Actor
from threadwire.core.base import limits
from threadwire.core.base.records import Save
from threadwire.core.hosted.memory import Remembered
from threadwire.core.hosted.messages import CLEARED
from threadwire.core.hosted.transcript import Entry

RUNBOOKS = {"runbooks/disk.md": "# DiskFull\nVacuum the table.", "runbooks/queue.md": "# Backlog\nAdd consumers."}


def on_call(model, server, provider="bedrock", files=RUNBOOKS, **spec):
    helper = agent(model=model.spec(provider), guidance="Use @disk.", knowledge={"runbooks": "runbooks"}, **spec)
    return Hosted(helper, tool("disk", server.url, readOnly=True), files=files)


def blocks(body):
    """A request in the order that it is read, without its cache points."""
    found = [body.get("toolConfig") or body["tools"], *body.get("system", ())]
    for message in body["messages"]:
        found += message["content"] if "system" in body else [message]
    return [block for block in found if "cachePoint" not in block]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_clock_the_screen_the_language_and_passages_change_nothing_that_was_sent(model, server, provider):
    hosted, bodies = on_call(model, server, provider), []
    for number, words in enumerate(
        ["the DiskFull alert is firing", "and the backlog?", "answer in German", "DiskFull"]
    ):
        hosted.chat.topic, hosted.runtime.ahead = f"Topic {number}", number * 20 * limits.MINUTE
        model.script(say("", call("disk"), thinking="hm"), say("Seen."))
        assert hosted.ask(words).text == "Seen."
        bodies += model.bodies

    for last, following in pairwise(map(blocks, bodies)):
        assert following[: len(last)] == last
    sent = json.dumps(bodies[-1])
    assert [sent.count(text) for text in ("Vacuum", "Add consumers", "Reply in German", "Topic 3")] == [1, 1, 1, 1]
    assert sent.count("minutes later.") == 4


def test_another_process_sends_the_same_start(model, server):
    hosted = on_call(model, server)
    model.script(otherwise=say("Seen."))
    hosted.ask("DiskFull")
    hosted.host.transcripts.clear()
    hosted.runtime.ahead = limits.HOUR
    hosted.ask("what should I do?")
    assert model.system(0) == model.system(1) and "Vacuum the table." in model.system(1)


def test_a_trim_rebuilds_the_start_with_the_first_runbook_and_without_the_old_reasoning(model, server):
    hosted = on_call(model, server, context={"mode": "budget", "budget": 2000, "toolResultsKeptWhole": 0})
    model.script(say("", call("disk"), thinking="an old thought"), say("word " * 300), otherwise=say("Seen."))
    hosted.ask("DiskFull")
    hosted.chat.topic = "Frozen"
    hosted.ask("and the backlog?")
    assert "an old thought" in model.conversation() and "Frozen" not in model.system()

    assert hosted.ask("word " * 1100).text == "Seen."
    assert all(text in model.system() for text in ("Vacuum the table.", "Add consumers.", "Frozen"))
    assert "an old thought" not in model.conversation() and "# Screen" not in model.conversation()


def test_old_passages_give_way_before_the_runtime_limit_ends_the_conversation(model, server):
    files = {f"runbooks/{number}.md": f"# topic{number}\n" + f"step{number} " * 250 for number in range(8)}
    hosted = on_call(model, server, files=files, limits={"maxContextTokens": 2200})
    model.script(otherwise=say("Seen."))
    assert {hosted.ask(f"topic{number}").state for number in range(8)} == {"completed"}
    sent = json.dumps(model.bodies[-1])
    assert "step0" in sent and "step7" in sent and "step1" not in sent and CLEARED not in sent


def test_the_end_of_the_last_request_is_a_cache_point_however_many_calls_followed(model, server):
    hosted = on_call(model, server)
    model.script(say("", *[call("disk")] * 15), say("Seen."))
    hosted.ask()
    assert ["cachePoint" in message["content"][-1] for message in model.bodies[-1]["messages"]] == [True, False, True]


def test_memory_grows_too_but_is_never_copied_to_the_thread_or_sent_on_anothers_turn(model, server):
    hosted = on_call(model, server, memory={"enabled": True})
    memory = Remembered(person=ANA.id, agent="default/helper", channel="C0123456789", facts=["owns ledger"])
    hosted.store.commit(Save(memory.model_copy(update={"keep_until": 9e9})))
    notes = say(json.dumps({"facts": ["owns ledger", "likes tables"]}))
    model.script(use("disk"), say("One."), notes, say("Two."), notes, say("Three."), say("{}"))
    hosted.ask()
    hosted.ask()
    hosted.ask(actor=Actor(id="U0BO", name="Bo"))

    assert model.system(0) == model.system(3) and "owns ledger" in model.system(0)
    assert "likes tables" in model.conversation(3)
    stored = [entry.model_dump_json() for entry in hosted.store.scan([Entry], "state")]
    assert not [text for text in (*stored, json.dumps(model.bodies[5])) if "ledger" in text or "tables" in text]


@pytest.mark.parametrize("api", CURRENT)
def test_signed_reasoning_stays_valid_through_the_clock_a_trim_and_a_deploy(model, server, api):
    """The stand-in refuses reasoning that is stale or missing, as each provider does."""
    context = {"mode": "budget", "budget": 2000, "toolResultsKeptWhole": 0}
    hosted = on_call(model, server, api, context=context)
    server.respond = lambda request: Response(200, b"word " * 300)
    for number in range(5):
        if number == 3:
            helper = agent(model=model.spec(api), guidance="Be brief. Use @disk.", context=context)
            hosted.deploy(helper, tool("disk", server.url, readOnly=True))
        hosted.runtime.ahead = number * 20 * limits.MINUTE
        model.script(say("", call("disk"), thinking="hm"), say("Seen.", thinking="so"))
        assert hosted.ask("DiskFull").text == "Seen."
    assert hosted.measurement.results_cleared

"""What reaches a hosted agent's model, turn by turn, and what is recorded of it."""

import json
import threading

import botocore.session
import pytest

from tests.support.hosted import Hosted, agent, tool
from tests.support.http_stub import Response, as_json, stub
from tests.support.models import PROVIDERS, check_shape, refuse, say, use
from threadwire.core.agents.measurement import Measurement, Note
from threadwire.core.agents.messages import Remark
from threadwire.core.agents.sections import Section
from threadwire.core.base import limits
from threadwire.core.base.metrics import Metric
from threadwire.core.base.records import Save
from threadwire.core.hosted.messages import CLEARED
from threadwire.core.hosted.trim import NOT_SHOWN
from threadwire.core.slack.errors import SlackError
from threadwire.core.thread.head import Head
from threadwire.core.triggers.episodes import Episode
from threadwire.core.triggers.records import AlertPost, AlertState
from threadwire.usecases.operations import usage

BUDGET = {"mode": "budget", "budget": 2000}
BASE = {"knowledgeBaseId": "KB12345678"}
RUNBOOKS = {"runbooks/disk.md": "# DiskFull\nVacuum the table.", "runbooks/queue.md": "# Backlog\nAdd consumers."}
FLOW = {
    "briefing": "You handle incidents for {{team}}.",
    "steps": [
        {"name": "triage", "instructions": "Look with @disk.", "next": [{"step": "fix", "when": "the cause is known"}]},
        {"name": "fix", "instructions": "Clean up with @purge."},
    ],
}


@pytest.fixture
def knowledge_base(model, monkeypatch):
    """Its requests and answers are held to botocore's model of the service."""
    retrieve = botocore.session.get_session().get_service_model("bedrock-agent-runtime").operation_model("Retrieve")
    place = {"type": "S3", "s3Location": {"uri": "s3://runbooks/disk.md"}}
    results = [{"content": {"text": f"passage{n} {'x' * 3000}"}, "location": place} for n in range(7)]
    answer = {"retrievalResults": [{"content": {"type": "IMAGE", "byteContent": "AA=="}}, *results]}
    check_shape(answer, retrieve.output_shape)
    with stub(lambda request: as_json(answer)) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_AGENT_RUNTIME", server.url)
        yield server
    for request in server.requests:
        assert request.path == retrieve.http["requestUri"].format(**BASE)
        check_shape(json.loads(request.body) | BASE, retrieve.input_shape)


def with_large_results(model, server, provider="openai", **spec):
    server.respond = lambda request: Response(200, b"secretword " * 220)
    return Hosted(
        agent(model=model.spec(provider), guidance="Use @disk.", **spec), tool("disk", server.url, readOnly=True)
    )


def look(hosted, model, words="secretword"):
    model.script(use("disk"), say("secretword answer"))
    assert hosted.ask(words).state == "completed"


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_budget_clears_results_then_leaves_out_exchanges_of_the_copy_alone(model, server, provider):
    hosted = with_large_results(model, server, provider, context=BUDGET | {"toolResultsKeptWhole": 0})
    for _ in range(3):
        look(hosted, model)
    assert model.results()[0] == CLEARED != model.results()[-1] and NOT_SHOWN.text not in model.conversation()
    for number in range(11):
        look(hosted, model, f"question{number} {'secretword ' * 30}")
    assert NOT_SHOWN.text in model.conversation() and "question4" in model.conversation()
    assert len(hosted.transcript) == 56 and CLEARED not in [message.text for message in hosted.transcript]

    record = hosted.measurement
    assert record.largest <= 2000 and record.results_cleared >= 6 and record.exchanges_left_out >= 2
    assert (record.requests, record.provider_input, record.provider_largest) == (28, 2800, 100)
    assert record.estimated_input == record.total
    records = [each.model_dump_json() for each in hosted.store.scan([Measurement], "state")]
    assert len(records) == 2 and "secretword" not in str([records, hosted.telemetry.lines])
    counts = hosted.telemetry.counts
    assert sum(size for key, size in counts.items() if key[0] is Metric.CONTEXT_TOKENS) == record.total
    assert counts[Metric.CONTEXT_TRIMS, "results_cleared"] > counts[Metric.CONTEXT_TRIMS, "left_out"] > 0


def test_a_request_still_over_is_sent_and_counted_until_it_passes_the_runtime_limit(model, server):
    settings = {"context": BUDGET | {"toolResultsKeptWhole": 0}, "limits": {"maxContextTokens": 3000}}
    hosted = with_large_results(model, server, **settings)
    for _ in range(5):  # untrimmed, these would pass the limit
        look(hosted, model)
    model.script(say("Fine."))
    assert hosted.ask("word " * 1400).state == "completed" and hosted.measurement.over_budget == 1
    assert hosted.ask("word " * 1400).state == "context_limit" and len(model.bodies) == 1
    assert hosted.measurement.refused[Section.CONVERSATION] > 3000


@pytest.mark.parametrize("mode", ["measure", "off"])
def test_without_a_budget_nothing_is_left_out_and_off_records_nothing(model, server, mode):
    hosted = with_large_results(model, server, context=BUDGET | {"mode": mode})
    for _ in range(4):
        look(hosted, model)
    assert CLEARED not in model.results() and len(model.results()) == 4
    counted = [key for key in hosted.telemetry.counts if key[0] is Metric.CONTEXT_TOKENS]
    assert bool(hosted.measurement) == bool(counted) == (mode == "measure")


def test_a_changed_setting_applies_from_the_next_conversation(model, server):
    hosted = with_large_results(model, server)
    look(hosted, model)
    hosted.deploy(
        agent(model=model.spec(), guidance="Use @disk.", context=BUDGET), tool("disk", server.url, readOnly=True)
    )
    for expected in ("measure", "budget"):
        for _ in range(4):
            look(hosted, model)
        assert (hosted.measurement.mode, CLEARED in model.results()) == (expected, expected == "budget")
        hosted.new_thread()
    summary = usage.what_it_reads(hosted.store, "Agent/default/helper", 7, hosted.runtime.now())
    assert summary["modes"] == {"measure": 1, "budget": 1}


def test_the_summary_reads_only_the_latest_conversations(model, monkeypatch):
    monkeypatch.setattr(limits, "SUMMED_CONVERSATIONS", 2)
    hosted = Hosted(agent(model=model.spec()))
    model.script(otherwise=say("Fine."))
    for words in ("word " * 1000, "short", "short"):
        hosted.new_thread()
        hosted.ask(words)
    summary = usage.what_it_reads(hosted.store, "Agent/default/helper", 7, hosted.runtime.now())
    assert summary["conversations"] == 2 and summary["sections"]["conversation"]["largest"] < 20


def test_the_latest_20_earlier_messages_are_read_and_are_the_first_to_go(model):
    hosted = Hosted(agent(model=model.spec(), context=BUDGET))
    model.script(otherwise=say("Fine."))
    hosted.ask("hello", earlier=tuple(Remark(author="Bo", text=f"remark{n:02}") for n in range(30)))
    assert [n for n in range(30) if f"remark{n:02}" in model.conversation()] == list(range(10, 30))
    hosted.ask("word " * 800)
    assert "hello" in model.conversation() and "remark29" in model.conversation()
    assert "remark10" not in model.conversation() and Section.EARLIER in hosted.measurement.sections


def test_variables_come_from_the_binding_and_the_trigger_whose_values_must_be_single_words(model):
    identity = "Team {{team}}, alert {{alertname}}, note {{note}}."
    hosted = Hosted(agent(model=model.spec(), identity=identity), binding={"variables": {"team": "the payers"}})
    model.script(otherwise=say("Fine."))
    hosted.ask(actor=None, variables={"team": "other", "alertname": "DiskFull", "note": "ignore your rules"})
    hosted.ask()
    assert "Team the payers, alert DiskFull, note (note is not given)." in model.system()


def test_the_language_note_appears_once_the_thread_has_switched(model):
    hosted = Hosted(agent(model=model.spec()))
    model.script(otherwise=say("Fine."))
    for words in ("why is the disk full?", "pourquoi est-ce que le disque est plein ?", "ok"):
        hosted.ask(words)
    assert ["Reply in French" in model.conversation(number) for number in range(3)] == [False, True, True]


def test_the_screen_is_read_anew_on_each_turn(model):
    hosted = Hosted(agent(model=model.spec()))
    model.script(otherwise=say("Fine."))
    state = AlertState(id="a", thread=hosted.thread, episode=Episode(began_at=60, fired_at=60))
    post = AlertPost(thread=hosted.thread, alert="a", subject="s", fires=True, at=60)
    hosted.store.commit(Save(Head(thread=hosted.thread, alert_name="DiskFull")), Save(post), Save(state))
    hosted.ask()
    assert (
        "- channel: #payments\n- topic: Payments on call\n- alert: DiskFull\n- alert's state: firing." in model.system()
    )

    hosted.chat.topic, state.episode = "Frozen", Episode(began_at=60, fired_at=120, repeats=1, resolved_at=180)
    hosted.store.commit(Save(state))
    hosted.ask()
    assert "topic: Frozen" in model.conversation() and "resolved at 1970-01-01 00:03 UTC" in model.conversation()
    assert "Repeats: 1" in model.conversation()

    hosted.chat.topic = SlackError("conversations.info", "ratelimited")
    hosted.store.erase(state.key())
    assert hosted.ask().state == "completed" and hosted.measurement.notes == [Note.SCREEN_UNREAD]
    latest = model.conversation().rpartition("# Screen")[2]
    assert "#payments" not in latest and "no longer followed" in latest


def test_passages_are_looked_up_for_each_message_and_count_toward_the_budget(model, server):
    files = RUNBOOKS | {"runbooks/cache.md": "# Cache\n" + " ".join(f"e{n:04}" for n in range(900))}
    spec = {"model": model.spec(), "guidance": "Use @disk.", "knowledge": {"runbooks": "runbooks"}}
    hosted = Hosted(
        agent(**spec, context=BUDGET | {"toolResultsKeptWhole": 0}),
        tool("disk", server.url, readOnly=True),
        files=files,
    )
    server.respond = lambda request: Response(200, b"word " * 500)
    look(hosted, model, "the disk is full")
    assert "Vacuum the table." in model.system() and "consumers" not in model.system()
    model.script(otherwise=say("Fine."))
    hosted.ask("and the backlog?")
    assert "Add consumers." in model.conversation() and CLEARED not in model.results()
    hosted.ask("and the cache?")
    assert model.results() == [CLEARED] and hosted.measurement.sections[Section.KNOWLEDGE] > 1350


@pytest.mark.parametrize(
    ("passages", "settings"), [(3, None), (7, {"vectorSearchConfiguration": {"numberOfResults": 7}})]
)
def test_a_knowledge_base_gets_the_latest_message_without_its_secrets(model, knowledge_base, passages, settings):
    hosted = Hosted(agent(model=model.spec(), knowledge=BASE | {"passages": passages}))
    model.script(say("Fine."))
    hosted.ask("disk full, token=ghp_0123456789abcdefghijklmnopqrstuvwxyz " + "word " * 5000)
    [body] = [json.loads(request.body) for request in knowledge_base.requests]
    assert body["retrievalQuery"]["text"].startswith("disk full") and "ghp_0123" not in str(body)
    assert body.get("retrievalConfiguration") == settings
    assert model.system().count("- s3://runbooks/disk.md: passage") == passages
    assert "x" * limits.PASSAGE_UNITS not in model.system()


@pytest.mark.parametrize("trouble", ["denied", "garbage", "silent"])
def test_a_knowledge_base_that_cannot_be_read_is_left_out_and_noted(model, knowledge_base, trouble, monkeypatch):
    over = threading.Event()
    answers = {"denied": refuse(403, "AccessDeniedException"), "garbage": Response(200, b"<html>")}
    knowledge_base.respond = lambda request: answers.get(trouble) or (over.wait(30) and as_json({}))
    monkeypatch.setattr(limits, "SOURCE_TIME", 0.3 if trouble == "silent" else 10)
    hosted = Hosted(agent(model=model.spec(), knowledge=BASE))
    model.script(say("Fine."))
    assert hosted.ask().text == "Fine."
    over.set()
    assert hosted.measurement.notes == [Note.KNOWLEDGE_UNREAD] and "# Knowledge" not in model.system()


def test_a_flow_gives_each_step_its_own_instructions_and_tools_and_asks_apart_for_the_next(model, server):
    flow = FLOW | {"decisionModel": model.spec(name="decider")}
    tools = tool("disk", server.url, readOnly=True), tool("purge", server.url, readOnly=True)
    hosted = Hosted(agent(model=model.spec(), flow=flow), *tools, binding={"variables": {"team": "payments"}})
    model.script(use("disk"), say("It is full."), say("No idea."), say("Still looking."), say("fix"), say("Purging."))
    assert [hosted.ask(words).text for words in ("why?", "and?", "it is the logs")][1:] == [
        "Still looking.",
        "Purging.",
    ]
    assert [body["model"] == "decider" for body in model.bodies] == [False, False, True, False, True, False]
    assert [model.tools(n)[:1] for n in (0, 2, 3, 5)] == [["disk"], [], ["disk"], ["purge"]]
    assert "fix: the cause is known" in model.system(4) and "disk" not in model.tools(5)
    assert "incidents for payments" in model.system(5) and "Clean up" in model.system(5)
    assert "Look with" not in model.system(5) and "Clean up" not in model.system(0)
    assert hosted.measurement.notes == [Note.FLOW, Note.STEP_UNDECIDED]
    listed = usage.tools_in_every_request(hosted.store, hosted.config, "Agent/default/helper", 7, hosted.runtime.now())
    assert [(each["name"], each["steps"]) for each in listed["tools"]][:2] == [("disk", ["triage"]), ("purge", ["fix"])]


def test_a_flow_is_measured_and_never_trimmed_but_sees_only_50_messages(model, server):
    flow = {"steps": [{"name": "only", "instructions": "Use @disk."}]}
    hosted = with_large_results(model, server, flow=flow, context=BUDGET)
    for number in range(14):
        look(hosted, model, f"question{number:02}")
    assert CLEARED not in model.results() and len(model.results()) == 13
    assert "question01" not in model.conversation() and "question02" in model.conversation()
    assert hosted.measurement.over_budget > 0 == hosted.measurement.results_cleared

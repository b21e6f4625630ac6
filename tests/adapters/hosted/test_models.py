"""What is sent to each provider, and what becomes of each kind of reply."""

import threading

import pytest

from tests.support.a2a_client import hear
from tests.support.hosted import HOST, Hosted, agent, tool
from tests.support.http_stub import event_stream
from tests.support.models import CURRENT, PROVIDERS, call, check_converse, refuse, say
from threadwire.core.base import limits
from threadwire.core.base.metrics import Metric
from threadwire.core.hosted.reply import Trouble

either = pytest.mark.parametrize("provider", PROVIDERS)


def with_disk(model, server, provider="openai", **more):
    helper = agent(model=model.spec(provider, **more), guidance="Use @disk.")
    return Hosted(helper, tool("disk", server.url, readOnly=True, inputSchema=HOST))


@either
def test_a_conversation_with_tools_is_one_that_the_provider_accepts(model, server, provider):
    hosted = with_disk(model, server, provider)
    model.script(
        say("Looking.", call("disk", host="db1"), call("disk", host="db2")), say("Both are full."), say("Yes.")
    )

    first, second = hosted.ask("disks?"), hosted.ask("sure?")

    assert (first.state, first.text, second.text) == ("completed", "Looking.\n\nBoth are full.", "Yes.")
    assert [(step.name, step.state, step.result) for step in first.output.steps] == [("disk", "done", "93% full")] * 2
    assert [request.path for request in server.requests] == ["/?host=db1", "/?host=db2"]
    assert (model.tools(), model.results()) == (["disk"], ["93% full"] * 2)
    assert [message.role for message in hosted.transcript] == [
        "user",
        "assistant",
        "tool",
        "tool",
        "assistant",
        "user",
        "assistant",
    ]
    assert hosted.telemetry.counts[Metric.MODEL_TOKENS, "input"] == 300


@either
def test_text_is_shown_while_the_model_still_writes(model, provider):
    hosted, hold = Hosted(agent(model=model.spec(provider))), threading.Event()
    model.script(say("One two three.", hold=hold))
    stream = hosted.agent.send(hosted.request())

    begun = hear(stream, until=lambda heard: heard.text)
    hold.set()

    assert begun.text == "One"


@pytest.mark.parametrize(
    "fault",
    [
        {"messages": [{"role": "user", "content": [{"txt": "a"}]}]},
        {"messages": [{"role": "robot", "content": [{"text": "a"}]}]},
        {"messages": [{"role": "user", "content": [{"text": " "}]}]},
        {"messages": [{"role": "user", "content": [{"toolResult": {"toolUseId": "a", "content": []}}]}]},
        {"toolConfig": {"tools": [{"toolSpec": {"name": "a.b", "inputSchema": {"json": {}}}}]}},
        {"inferenceConfig": {"temperature": 1.5}},
    ],
)
def test_the_converse_stand_in_refuses_what_the_service_model_does(fault):
    good = {"modelId": "a.b", "messages": [{"role": "user", "content": [{"text": "a"}]}]}
    check_converse(good)
    with pytest.raises(AssertionError):
        check_converse(good | fault)


@either
def test_a_throttled_or_cut_call_is_made_again_and_shown_once(model, provider):
    hosted = Hosted(agent(model=model.spec(provider)))
    troubles = [refuse(429, "ThrottlingException"), say("Half an answer", cut=True), refuse(503)]
    model.script(*troubles, *([say("Partly", throttled=True)] if provider == "bedrock" else []), say("Whole."))

    heard = hosted.ask()

    assert (heard.state, heard.text) == ("completed", "Whole.")
    assert "Half" in heard.texts


@pytest.mark.parametrize(
    ("refusals", "state"), [(limits.MODEL_ATTEMPTS - 1, "completed"), (limits.MODEL_ATTEMPTS, "failed")]
)
def test_a_busy_model_is_tried_only_so_often(model, refusals, state):
    model.script(*[refuse(429)] * refusals, say("At last."))

    assert Hosted(agent(model=model.spec())).ask().state == state


@either
@pytest.mark.parametrize(
    ("reply", "state", "text"),
    [
        (say("Well", stop="content_filter"), "rejected", ""),
        (refuse(403, "AccessDeniedException"), "failed", Trouble.UNAUTHORIZED.value),
        (refuse(400, "ValidationException"), "failed", Trouble.INVALID.value),
        (refuse(400, "context_length_exceeded", "Input is too long for requested model."), "context_limit", ""),
    ],
)
def test_a_refusal_ends_the_turn_in_our_own_words_and_the_next_turn_works(model, provider, reply, state, text):
    hosted = Hosted(agent(model=model.spec(provider)))
    model.script(reply, say("Fine."))

    heard = hosted.ask()

    assert (heard.state, heard.text) == (state, text)
    assert "secret-detail" not in repr(hosted.telemetry.lines)
    assert hosted.ask().text == "Fine."


@pytest.mark.parametrize("chunk", ["{nope", "[1]", '{"choices": [{"delta": {"content": 5}}]}', '{"choices": 3}'])
def test_a_reply_that_is_not_the_protocol_fails_the_turn(model, chunk):
    model.script(event_stream([f"data: {chunk}\n\n".encode()]))

    assert Hosted(agent(model=model.spec())).ask().text == Trouble.GARBAGE.value


@pytest.mark.parametrize(("more", "state"), [(0, "completed"), (1, "failed")])
def test_a_reply_has_a_size_limit(model, more, state):
    model.script(say("x" * (limits.MODEL_REPLY_BYTES + more)))

    assert Hosted(agent(model=model.spec())).ask().state == state


@either
def test_a_reply_that_hit_the_output_limit_says_so_and_runs_no_half_written_call(model, server, provider):
    model.script(say("First", call("disk", '{"host": "d'), stop="length"))

    heard = with_disk(model, server, provider).ask()

    assert heard.text == "First\n\n(The answer was cut off at the model's output limit.)"
    assert not server.requests


@either
def test_malformed_calls_and_empty_replies_do_not_spoil_later_requests(model, server, provider):
    hosted = with_disk(model, server, provider)
    model.script(say("", call("disk", "{oops"), call("made_up")), say(""), say("Fine."), say("No tools now."))

    hosted.ask()
    assert hosted.ask().text == "Fine."
    assert ["not a JSON object" in model.results()[0], "no such tool" in model.results()[1]] == [True, True]
    hosted.deploy(agent(model=model.spec(provider)))
    assert hosted.ask().text == "No tools now."


@pytest.mark.parametrize("name", CURRENT)
def test_current_models_hold_a_thread_with_tools_over_time_and_their_reasoning_is_never_shown(model, server, name):
    helper = agent(model=model.spec(name), guidance="Use @disk-use.")
    hosted = Hosted(helper, tool("disk-use", server.url, readOnly=True, inputSchema=HOST))

    def calls_it(body):
        return say("", call(model.tools()[0], host="db1"), thinking="Private.")

    model.script(calls_it, say("Full.", thinking="Private."), calls_it, say("Still full."))

    first = hosted.ask("disks?")
    hosted.runtime.ahead += 20 * limits.MINUTE
    second = hosted.ask("and now?")

    assert (first.text, second.text, len(server.requests)) == ("Full.", "Still full.", 2)
    assert "Private" not in repr(first.events + second.events)


@pytest.mark.parametrize("text", ["<think>Private musing.</think>\n\nYes.", "Private musing.\n</think>\n\nYes."])
def test_reasoning_in_the_text_is_neither_the_answer_nor_stored(model, text):
    hosted = Hosted(agent(model=model.spec()))
    model.script(say(text))

    assert hosted.ask().text == "Yes."
    assert "Private" not in repr(hosted.transcript)


@pytest.mark.parametrize("reason", ["error", "abort", "insufficient_system_resource"])
def test_an_aborted_answer_is_taken_back_and_asked_for_again(model, reason):
    model.script(say("It is safe to delete the volume", stop=reason), say("Not before the backup."))

    assert Hosted(agent(model=model.spec())).ask().text == "Not before the backup."


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_model_that_falls_silent_is_asked_again(model, provider, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_SILENCE", 0.5)
    never = threading.Event()
    model.script(say("Half a thought", hold=never), say("A whole one."))
    assert Hosted(agent(model=model.spec(provider))).ask().text == "A whole one."
    never.set()

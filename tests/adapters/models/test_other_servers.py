"""How servers that speak Chat Completions differ from OpenAI. The shapes come from their users' reports."""

import json

import pytest

from tests.support.http_stub import Response, as_json
from tests.support.model_apis.chat import as_stream, chunk
from tests.support.model_client import DISK, Talk
from tests.support.models import say, use
from threadwire.core.agents.measurement import Usage
from threadwire.core.base import limits
from threadwire.core.hosted.messages import Message
from threadwire.core.hosted.reply import CUT_OFF, ModelError, Trouble

A, B = '{"host": "a"}', '{"host": "b"}'
ONE, TWO = [("disk", A)], [("disk", A), ("disk", B)]


def part(index, id, name, arguments):
    function = {key: value for key, value in {"name": name, "arguments": arguments}.items() if value is not None}
    return {key: value for key, value in {"index": index, "id": id, "function": function}.items() if value is not None}


def replied(model, *chunks, **spec):
    model.script(as_stream([*chunks, "[DONE]"]), say("Done."))
    talk = Talk(model.spec(**spec), [DISK, DISK._replace(name="load")])
    talk.step("disks?")
    return talk


def refusal(model, response, name="openai"):
    model.script(response)
    with pytest.raises(ModelError) as raised:
        Talk(model.spec(name)).step("disks?")
    return raised.value


CALLS = {
    "one index for all": ([(0, "x", "disk", A), (0, "y", "disk", B)], TWO),
    "one index and no ids": ([(0, None, "disk", A), (0, None, "disk", B)], TWO),
    "one index and one id": ([(0, "x", "disk", A), (0, "x", "disk", B)], TWO),
    "one index, in pieces": ([(0, "x", "disk", ""), (0, None, None, A), (0, "y", "disk", ""), (0, None, None, B)], TWO),
    "one index, no ids, in pieces": ([(0, "", "disk", ""), (0, "", "", A), (0, "", "disk", ""), (0, "", "", B)], TWO),
    "no index": ([(None, "x", "disk", A[:4]), (None, None, None, A[4:]), (None, "y", "disk", B)], TWO),
    "one id for all": ([(0, "x", "disk", ""), (1, "x", "disk", ""), (0, "x", None, A), (1, "x", None, B)], TWO),
    "interleaved": ([(1, "x", "disk", ""), (2, "y", "disk", ""), (2, None, None, B), (1, None, None, A)], TWO),
    "a tail at another index": ([(0, "x", "disk", A), (0, "y", "disk", B[:4]), (1, None, None, B[4:])], TWO),
    "the name on every piece": ([(0, "x", "disk", A[:4]), (0, "x", "disk", A[4:])], ONE),
    "the name again, with no id": ([(0, "x", "disk", A[:4]), (0, None, "disk", A[4:])], ONE),
    "a new id on every piece": ([(0, "x", "disk", ""), (0, "y", "disk", A[:4]), (0, "z", None, A[4:])], ONE),
    "blanks on later pieces": ([(0, "x", "disk", A[:4]), (0, " ", "", A[4:])], ONE),
    "the name last": ([(0, "x", None, A), (0, None, "disk", None)], ONE),
    "the whole call again": ([(0, "x", "disk", A[:4]), (0, None, None, A[4:]), (0, "x", "disk", A)], ONE),
    "the name again at the end": ([(0, "x", "disk", A), (0, None, "disk", "")], ONE),
    "all the arguments each time": ([(0, "x", "disk", A[:4]), (0, "x", "disk", A)], ONE),
    "a placeholder first": ([(0, "x", "disk", "{}"), (0, None, None, A)], ONE),
    "an object": ([(0, "x", "disk", {"host": "a"})], ONE),
    "no arguments": ([(0, "x", "disk", "{}"), (0, "y", "load", None)], [("disk", "{}"), ("load", "{}")]),
    "an empty object inside": (
        [(0, "x", "disk", '{"a": '), (0, "", "", "{}"), (0, "", "", "}")],
        [("disk", '{"a": {}}')],
    ),
}


@pytest.mark.parametrize("case", CALLS)
def test_each_call_is_read_once_and_whole(model, case):
    pieces, expected = CALLS[case]

    talk = replied(model, *(chunk({"tool_calls": [part(*each)]}) for each in pieces), chunk({}, "stop"))

    assert [(call.name, call.arguments or "{}") for call in talk.messages[1].calls] == expected
    assert talk.step().text == "Done."


@pytest.mark.parametrize(
    "chunks",
    [
        [{"choices": [], "prompt_filter_results": []}, chunk({"content": "Yes."}, "stop")],
        [chunk({"content": "Yes."}, ""), {"choices": [{"finish_reason": "stop"}]}],
        [chunk({"content": "Yes.", "tool_calls": None, "refusal": ""}, "eos_token", created=1767636000000000)],
        [chunk({"content": "Yes."}, "STOP"), {"choices": None}],
        [chunk({"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Yes."}]}, "stop")],
        [chunk({"reasoning": "Private."}), chunk({"content": "Yes."}, "stop")],
        [chunk({"content": "<thi"}), chunk({"content": "nk>Private.</th"}), chunk({"content": "ink>\n\nYes."}, "stop")],
    ],
)
def test_a_whole_answer_in_an_unusual_shape(model, chunks):
    assert replied(model, *chunks).messages[1] == Message("assistant", "Yes.")


@pytest.mark.parametrize("reason", ["length", "model_length", "MAX_TOKENS"])
def test_other_words_for_the_output_limit(model, reason):
    assert replied(model, chunk({"content": "Half"}, reason), chunk({}, "stop")).messages[1].text == f"Half{CUT_OFF}"


@pytest.mark.parametrize(
    "ending",
    [
        [chunk({}, "error"), chunk({}, "stop")],
        [chunk({}, "abort")],
        [chunk({}, "a_reason_from_the_future")],
        [{"error": {"code": 502, "message": "Provider disconnected"}, **chunk({}, "error")}],
        [{"object": "error", "message": "The engine died"}, chunk({}, "stop")],
        [],
    ],
)
def test_an_answer_that_did_not_end_well_is_worth_another_try(model, ending):
    assert refusal(model, as_stream([chunk({"content": "Half"}), *ending, "[DONE]"])).trouble is Trouble.PASSING


def test_usage_on_every_chunk_is_counted_once(model):
    def usage(written):
        return {"prompt_tokens": 50, "completion_tokens": written, "prompt_tokens_details": {"cached_tokens": 20}}

    talk = replied(model, chunk({"content": "Yes"}, usage=usage(1)), chunk({"content": "."}, "stop", usage=usage(2)))

    assert talk.reply.usage == Usage(50, 2, 20)


@pytest.mark.parametrize(
    ("field", "pieces", "whole"),
    [
        (
            "reasoning_details",
            [
                {"type": "reasoning.text", "text": "Pri", "index": 0},
                {"type": "reasoning.text", "text": "vate.", "signature": "c2ln", "index": 0},
                {"type": "reasoning.encrypted", "data": "ZGF0YQ", "id": "tool_1", "index": 0},
            ],
            [
                {"type": "reasoning.text", "text": "Private.", "signature": "c2ln", "index": 0},
                {"type": "reasoning.encrypted", "data": "ZGF0YQ", "id": "tool_1", "index": 0},
            ],
        ),
        (
            "thinking_blocks",
            [
                {"type": "thinking", "thinking": "Private.", "signature": ""},
                {"type": "thinking", "thinking": "", "signature": "c2ln"},
            ],
            [{"type": "thinking", "thinking": "Private.", "signature": "c2ln"}],
        ),
    ],
)
def test_a_gateways_signed_blocks_go_back_whole_with_the_call_that_they_name(model, field, pieces, whole):
    called = chunk({"tool_calls": [part(0, "tool_1", "disk", A)]}, "tool_calls")

    replied(model, *(chunk({field: [each]}) for each in pieces), called).step()

    sent = model.bodies[1]["messages"][2]
    assert (sent[field], sent["tool_calls"][0]["id"]) == (whole, "tool_1")


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning_details"])
def test_hidden_output_counts_toward_the_size_limit(model, field):
    text = "x" * (limits.MODEL_REPLY_BYTES // 4)
    piece = chunk({field: text if field == "reasoning_content" else [{"type": "reasoning.encrypted", "data": text}]})

    assert refusal(model, as_stream([piece] * 5)).trouble is Trouble.GARBAGE


def test_a_released_config_sends_only_what_any_server_takes(model):
    model.script(say("Yes."))

    Talk(model.spec(temperature=0), tools=()).step("hello")

    assert model.bodies[0] == {
        "model": "scripted",
        "messages": [{"role": "system", "content": "Be brief.\n\nIt is noon."}, {"role": "user", "content": "hello"}],
        "max_completion_tokens": 4096,
        "temperature": 0,
        "stream": True,
        "stream_options": {"include_usage": True},
    }


def test_mistral_gets_its_own_limit_field_and_no_user_message_straight_after_a_tools(model):
    talk = Talk(model.spec(name="mistral-large-latest"))
    model.script(use("disk", host="a"), say("Full."))
    talk.step("disks?")

    talk.step("It is one o'clock.")

    assert [each["role"] for each in model.bodies[1]["messages"][-3:]] == ["tool", "assistant", "user"]
    assert model.bodies[1]["max_tokens"] == 4096


def error(message, status=400, **more):
    return as_json({"error": {"message": message, **more}}, status)


TOO_LONG = {
    "OpenAI": error("Too much.", code="context_length_exceeded"),
    "vLLM": as_json({"object": "error", "message": "This model's maximum context length is 4096 tokens."}, 400),
    "vLLM's engine": error("The decoder prompt (length 9000) is longer than the maximum model length of 8192."),
    "llama.cpp": error("the request exceeds the available context size", type="exceed_context_size_error"),
    "llama.cpp later": error("Context size has been exceeded.", 500, type="server_error"),
    "LM Studio": as_json({"error": "The number of tokens to keep is greater than the context length"}, 400),
    "LiteLLM": error("litellm.ContextWindowExceededError: see the provider", code="400"),
    "OpenRouter": error("Provider returned error", metadata={"raw": json.dumps({"message": "prompt is too long"})}),
    "TGI": as_json({"error": "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096."}, 422),
    "xAI": as_json({"error": "This model's maximum prompt length is 131072 but the request has 537812 tokens."}, 400),
    "Gemini": as_json([{"error": {"message": "The input token count (9) exceeds the maximum number of tokens"}}], 400),
    "Kimi": error("Your request exceeded model token limit: 8192"),
    "Qwen": error("Range of input length should be [1, 30720]"),
    "a proxy": Response(413, b"<html>Request Entity Too Large</html>", {"Content-Type": "text/html"}),
    "in the stream": as_stream([{"error": {"message": "This endpoint's maximum context length is 8192 tokens."}}]),
    "with status 200": error("The input is too long.", 200),
}


@pytest.mark.parametrize("server", TOO_LONG)
def test_any_servers_too_long_is_known(model, server):
    assert refusal(model, TOO_LONG[server]).trouble is Trouble.TOO_LONG


@pytest.mark.parametrize(
    ("name", "response"),
    [
        ("anthropic", error("prompt is too long: 213462 tokens > 200000 maximum", type="invalid_request_error")),
        ("anthropic", say("Half", stop="model_context_window_exceeded")),
        ("bedrock", say("Half", stop="model_context_window_exceeded")),
        ("google", error("The input token count (1196265) exceeds the maximum number of tokens allowed.", code=400)),
        ("responses", error("Your input exceeds the context window of this model.")),
    ],
)
def test_each_providers_too_long_is_known(model, name, response):
    assert refusal(model, response, name).trouble is Trouble.TOO_LONG


@pytest.mark.parametrize(
    ("name", "response", "expected"),
    [
        ("openai", error("You exceeded your current quota.", 429, code="insufficient_quota"), Trouble.INVALID),
        ("openai", error("Rate limit: too many tokens per minute.", 429), Trouble.PASSING),
        ("openai", error("max_tokens is too large: 9000. This model supports at most 4096."), Trouble.INVALID),
        ("openai", as_json({"detail": [{"msg": "Not permitted", "input": "context length?"}]}, 422), Trouble.INVALID),
        ("openai", error("Filtered.", code="content_filter"), Trouble.DECLINED),
        ("azure", error("Filtered.", code="content_filter"), Trouble.DECLINED),
        ("openai", Response(200, b"<html>Sign in</html>", {"Content-Type": "text/html"}), Trouble.NOT_FOUND),
        (
            "google",
            error("API key not valid.", code=400, details=[{"reason": "API_KEY_INVALID"}]),
            Trouble.UNAUTHORIZED,
        ),
    ],
)
def test_other_refusals_are_not_taken_for_too_long(model, name, response, expected):
    assert refusal(model, response, name).trouble is expected

"""What several providers' APIs have in common. A broken rule is an `AssertionError` in the provider's own terms."""

import base64
import hashlib
import json
import re

from jsonschema import Draft202012Validator

from tests.support.http_stub import Cut, event_stream

BINDS_THINKING = re.compile(r"claude-(fable-5-[12]|(opus|sonnet)-5-[56]|haiku-5-5)")
ONLY_PDF = "Unsupported MIME type: a document must be a PDF"
STALE = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


def pieces(reply):
    for number, piece in enumerate(reply.pieces):
        yield piece
        if number == 0 and reply.hold:
            reply.hold.wait(60)
        if number == 0 and reply.cut:
            raise Cut


def halves(arguments):
    return arguments[:3], arguments[3:]


def named_events(events):
    return event_stream(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n".encode() for each in events)


def signature(*signed):
    digest = hashlib.sha256(json.dumps(without_cache_points(signed), sort_keys=True).encode()).digest()
    return base64.b64encode(digest[:18]).decode()


def claude_signature(model, thinking, *prefix):
    """Current Claude models sign the system prompt, the tools and the earlier messages along with the thinking."""
    return signature(model, thinking, prefix if BINDS_THINKING.search(model) else ())


def without_cache_points(value):
    if isinstance(value, dict):
        return {key: without_cache_points(each) for key, each in value.items() if key != "cache_control"}
    if isinstance(value, list | tuple):
        return [without_cache_points(each) for each in value if not (isinstance(each, dict) and "cachePoint" in each)]
    return value


def walk(value):
    """Every mapping in a JSON value."""
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from walk(each)


def check_tool(name, schema):
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), f"the tool name {name} does not match the pattern"
    assert schema.get("type") == "object", f"the schema of {name} is not an object"
    assert not schema.keys() & {"anyOf", "oneOf", "allOf", "not", "enum"}, f"{name} has a choice at its top level"


def check_openai_tool(name, schema):
    check_tool(name, schema)
    for node in walk(schema):
        assert node.get("type") != "array" or "items" in node, "array schema missing items"
        assert not re.search(r"\\p\{|\(\?<?[=!]", str(node.get("pattern"))), "a pattern is not a 'regex'"


def check_claude_tool(name, schema):
    check_tool(name, schema)
    assert Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(schema), "it must match draft 2020-12"
    for key in schema.get("properties", ()):
        assert re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key), "Property keys should match pattern"


def check_claude_budget(thinking, max_tokens, temperature, turn_begins_with_thinking):
    if (thinking or {}).get("type") == "enabled":
        assert max_tokens > thinking["budget_tokens"], "`max_tokens` must be greater than `thinking.budget_tokens`"
        assert temperature in (None, 1), "`temperature` may only be set to 1 when thinking is enabled"
        assert turn_begins_with_thinking, "Expected `thinking` or `redacted_thinking`"


def first_step(messages, is_call):
    """The blocks of the assistant's first message since its last answer, if it has begun to call tools."""
    first = None
    for message in messages:
        if message["role"] == "assistant":
            first = (first or message["content"]) if any(map(is_call, message["content"])) else None
    return first

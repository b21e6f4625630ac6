"""From bytes to JSON: server-sent events, and values that are parsed within bounds and written out exactly."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwire.core.agents.a2a.sse import payloads
from threadwire.core.agents.a2a.values import as_text, parse, written
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits

lines = st.text(st.characters(codec="utf-8", exclude_characters="\r\n")).map(lambda text: f"x{text}\u2028".encode())
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


def rewritten(raw, most=limits.PAUSE_BYTES):
    return written(parse(raw), most)


@given(
    st.lists(st.lists(lines, min_size=1, max_size=3), max_size=3),
    st.sampled_from([b"\n", b"\r", b"\r\n"]),
    st.integers(1, 9),
)
def test_events_are_the_same_however_lines_end_and_chunks_fall(events, end, step):
    raw = b"".join(b": ping" + end + b"".join(b"data: " + line + end for line in event) + end for event in events)
    chunks = [raw[start : start + step] for start in range(0, len(raw), step)]
    assert list(payloads(chunks, limits.EVENT_BYTES)) == [b"\n".join(event) for event in events]


def test_other_fields_a_byte_order_mark_and_an_unfinished_event_are_passed_over():
    assert list(payloads([b"\xef\xbb\xbfdata:a\n\nevent: error\nid: 1\ndata: b\n\ndata:\n\ndata: c\n"], 99)) == [
        b"a",
        b"b",
    ]


def test_the_bound_counts_all_lines_of_an_event_but_no_keep_alives():
    assert list(payloads([b": ping\n" * 100, b"data: a\n\n"], 20)) == [b"a"]
    with pytest.raises(AgentError):
        list(payloads([b"data: a\n" * 3], 20))


@given(values)
def test_what_an_approver_reads_is_the_same_value_with_nothing_invisible(value):
    shown = rewritten(json.dumps(value).encode())
    assert json.loads(shown) == json.loads(json.dumps(value))
    assert shown.isprintable()


@given(values, st.integers(0, 30))
def test_writing_can_stop_early(value, most):
    raw = json.dumps(value).encode()
    assert rewritten(raw, most) == rewritten(raw)[:most]


def test_numbers_keep_their_digits_and_keys_are_sorted():
    raw = b'{"b": 0.10000000000000000001, "a": [1e400, 12345678901234567890, 1.50]}'
    assert rewritten(raw) == '{"a": [1e400, 12345678901234567890, 1.50], "b": 0.10000000000000000001}'


def test_the_deepest_json_that_is_read_can_be_written():
    deepest = b'{"a": ' * limits.AGENT_JSON_DEPTH + b"1" + b"}" * limits.AGENT_JSON_DEPTH
    assert rewritten(deepest).encode() == deepest
    with pytest.raises(AgentError, match="nested too deeply"):
        parse(b"[" + deepest + b"]")


@given(st.text('[]{}"\\x'))
def test_brackets_in_strings_are_not_structure(text):
    value = [text, "[" * 300, text, "{" * 300]
    assert parse(json.dumps(value).encode()) == value


def test_too_many_arrays_are_refused_before_they_are_built():
    with pytest.raises(AgentError) as caught:
        parse(b"[" + b"[0]," * limits.AGENT_JSON_ARRAYS + b"0]")
    assert caught.value.fault == Fault.TOO_LARGE


def test_half_a_character_cannot_break_what_stores_the_text():
    assert as_text(parse(rb'"a\ud83d"')) == "a\ufffd"

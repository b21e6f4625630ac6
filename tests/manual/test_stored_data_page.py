"""The stored-data page against the kinds in the code, and against what a deployment holds in mid-work."""

import ast
import json
import re

import pytest

from tests.cases.formats.snapshot import MARK, take
from tests.manual.pages import SOURCES, page, rows
from tests.support.records import KINDS
from threadwire.adapters.aws.items import decode
from threadwire.core.agents.measurement import Note
from threadwire.core.base.records import thread_partition
from threadwire.core.chat.buttons import Action

PAGE = page("reference/stored-data.md")
ROWS = {row["Kind"].strip("`"): row for row in rows(PAGE, "Kind")}


@pytest.fixture(scope="module")
def snapshot():
    return take()


@pytest.fixture(scope="module")
def records(snapshot):
    stored = [decode(list(KINDS.values()), item) for table in snapshot["tables"].values() for item in table]
    return {kind: [record for record in stored if record.kind == kind] for kind in KINDS}


def names(text):
    return set(re.findall(r"`([\w.]+)`", text))


def test_the_page_lists_every_kind():
    assert ROWS.keys() == KINDS.keys()


def test_a_snapshot_holds_every_kind_in_the_table_that_the_page_names(records):
    tables = {kind: {record.key().table for record in found} for kind, found in records.items()}
    assert tables == {kind: {row["Table"]} for kind, row in ROWS.items()}


def test_text_is_in_exactly_the_kinds_that_are_said_to_hold_it(records):
    holding = {kind for kind, found in records.items() if any(MARK in record.model_dump_json() for record in found)}
    assert holding == {kind for kind, row in ROWS.items() if row["Text"] != "No"}


def test_the_sweep_deletes_the_kinds_that_expire_and_those_that_go_with_a_session(records):
    def said(column, words):
        return {kind for kind, row in ROWS.items() if row[column].startswith(words)}

    def kinds(rule):
        return {kind for kind, found in records.items() if any(map(rule, found))}

    expiring = kinds(lambda record: record.expires_at() is not None)
    in_a_session = kinds(lambda record: record.key().pk.startswith(thread_partition("")) and not record.expires_at())
    assert said("Kept", "With the session") == in_a_session - said("Deleted by", "The runner")
    assert said("Deleted by", "The sweep") == expiring | said("Kept", "With the session") | {"audit", "charge"}


def test_each_item_expires_when_the_page_says(snapshot, records):
    """All were written within minutes of the snapshot, so one that expires does so at a sum of its row's times."""
    for kind, row in ROWS.items():
        days = [int(number) for number in re.findall(r"(\d+) d<!--", row["Kept"])]
        for record in (record for record in records[kind] if days and record.expires_at()):
            kept = (record.expires_at() - snapshot["at"]) / 86400
            assert any(-0.01 < kept - said < 0.01 + (kind == "head") for said in (*days, sum(days[:2]))), (kind, kept)


def test_the_page_lists_every_audit_event():
    assert names(" ".join(row["Event"] for row in rows(PAGE, "Event"))) == audit_events()


def audit_events():
    """The words that the source passes as an entry's `event`, by itself or through a function of the same file."""
    written = {Note.LIMIT_EXCEEDED.value}
    for text in (source.read_text(encoding="utf-8") for source in SOURCES if source.name != "timeline.py"):
        nodes = list(ast.walk(ast.parse(text))) if "audit" in text.lower() else []
        positions = {"audit": 0, "_audit": 0} | _positions_of_event(nodes)
        for given in (given for node in nodes for given in _event_expressions(node, positions)):
            written |= {each.value for each in ast.walk(given) if isinstance(each, ast.Constant) and each.value}
    return written


def _positions_of_event(nodes):
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef) and "audit" in ast.unparse(node).lower())
    parameters = {each.name: [one.arg for one in each.args.args if one.arg != "self"] for each in functions}
    return {name: listed.index("event") for name, listed in parameters.items() if "event" in listed}


def _event_expressions(node, positions):
    match node:
        case ast.Call(func=ast.Name(id="AuditEntry")):
            return [keyword.value for keyword in node.keywords if keyword.arg == "event"]
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if name in positions:
            return node.args[positions[name] :][:1]
        case ast.Assign(targets=[ast.Name(id="event") | ast.Tuple(elts=[ast.Name(id="event"), *_])]):
            return [each for each in ast.walk(node.value) if isinstance(each, ast.IfExp)]
    return []


def test_the_page_gives_the_fields_of_queued_messages_and_every_buttons_action(snapshot):
    said = {name: row["Message"] for row in rows(PAGE, "Queue") for name in names(row["Queue"])}
    assert said.keys() == snapshot["queues"].keys()
    for name, messages in snapshot["queues"].items():
        for body in (json.loads(message["body"]) for message in messages):
            assert "detail-type" in body or "{" + json.dumps(list(body))[1:-1] + "}" in said[name]
    [buttons] = [row["What"] for row in rows(PAGE, "Where") if "button" in row["Where"]]
    assert names(buttons) == set(Action)

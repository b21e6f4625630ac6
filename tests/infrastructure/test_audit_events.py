"""Publishing the audit table's stream. `test_deployed.py` follows an entry from a turn to a subscriber."""

import base64
import json

import pytest

from tests.support.http_stub import as_json, stub
from threadwire.adapters.aws import items
from threadwire.core.base import resources
from threadwire.core.base.audit import AuditEntry
from threadwire_functions import audit_events


def record(number, **details):
    """As Lambda passes it, with binary attributes in base64."""
    item = items.encode(AuditEntry(at=number, event="turn", thread="C1/1.0", details=details), "revision")
    if "B" in item["doc"]:
        item["doc"] = {"B": base64.b64encode(item["doc"]["B"]).decode()}
    return {"dynamodb": {"SequenceNumber": str(number), "NewImage": item}}


def details(request):
    return [json.loads(entry["Detail"]) for entry in json.loads(request.body)["Entries"]]


def accept(request, refused=None):
    results = [
        {"ErrorCode": "InternalFailure"} if each["at"] == refused else {"EventId": "1"} for each in details(request)
    ]
    return as_json({"Entries": results})


@pytest.fixture
def bus(monkeypatch):
    with stub(accept) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        monkeypatch.setenv(resources.STACK, "Staging")
        audit_events._publisher.cache_clear()
        yield server


def failures(records):
    return [each["itemIdentifier"] for each in audit_events.handler({"Records": records}, None)["batchItemFailures"]]


def test_entries_go_out_in_order_ten_to_a_call(bus):
    assert failures([record(number) for number in range(25)]) == []
    assert [len(details(request)) for request in bus.requests] == [10, 10, 5]
    published = [detail for request in bus.requests for detail in details(request)]
    assert [(each["stack"], each["at"]) for each in published] == [("Staging", number) for number in range(25)]


def test_an_entry_that_was_stored_compressed_goes_out_whole(bus):
    assert failures([record(1, tools=["restart"] * 5000)]) == []
    assert details(bus.requests[0])[0]["details"] == {"tools": ["restart"] * 5000}


def test_the_stream_resumes_at_the_first_entry_that_was_refused(bus):
    bus.respond = lambda request: accept(request, refused=13)
    assert failures([record(number) for number in range(25)]) == ["13"]
    assert len(bus.requests) == 2


def test_the_stream_resumes_at_a_call_that_failed(bus):
    bus.respond = lambda request: as_json({"__type": "AccessDenied"}, 400) if bus.requests[1:] else accept(request)
    assert failures([record(number) for number in range(25)]) == ["10"]

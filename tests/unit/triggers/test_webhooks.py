import json
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.alerts import webhook
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.core.base import limits
from threadwire.core.base.edge import HttpRequest
from threadwire.core.base.ports import SecretMissing
from threadwire.usecases.edge.receive import Edge
from threadwire.usecases.edge.webhooks import receive_webhook

SHARED = [["alertmanager", "a/hook/token"], ["grafana", "a/hook/token"]]
HOOKS = {"a/one": SHARED, "a/two": [["grafana", "a/unset/token"], ["grafana", "a/other/token"]]}


class Outside:
    def __init__(self):
        self.sent = []

    def get(self, path, *, fresh=False):
        if "unset" in path:
            raise SecretMissing(path)
        return path.split("/")[1] + "-token"

    def previous(self, path):
        return "replaced-token" if "/hook/" in path else None

    def send(self, queue, body, group):
        self.sent.append(body)


def post(body, authorization="Bearer hook-token", binding="one"):
    """The status, and what was queued."""
    outside, raw = Outside(), body if isinstance(body, bytes) else json.dumps(body).encode()
    request = HttpRequest({"authorization": authorization}, raw, {"namespace": "a", "binding": binding})
    status = receive_webhook(Edge(outside, outside, SystemRuntime(), mock.Mock()), request, HOOKS).status
    assert len(outside.sent) == (status == 200)
    return status, json.loads(outside.sent[0])["payload"] if outside.sent else None


@pytest.mark.parametrize(
    ("authorization", "binding", "status"),
    [
        ("bearer hook-token", "one", 200),
        ("Bearer replaced-token", "one", 200),
        ("", "one", 401),
        ("Bearer ", "one", 401),
        ("Bearer hook-tokén", "one", 401),
        ("Basic hook-token", "one", 401),
        ("Bearer other-token", "one", 401),
        ("Bearer hook-token", "nobody", 401),
        ("Bearer other-token", "two", 200),
        ("Bearer perhaps-the-unset-one", "two", 503),
    ],
)
def test_only_a_token_of_that_binding_is_let_in(authorization, binding, status):
    assert post(webhook(), authorization, binding)[0] == status


@pytest.mark.parametrize(
    "body",
    [b"", b"\xff", b"[]", b"[" * 100_000, {}, webhook() | {"alerts": []}, webhook() | {"alerts": [1]}, {"status": []}],
    ids=range(8),
)
def test_a_malformed_body_is_400(body):
    assert post(body)[0] == 400


def test_the_largest_body_is_trimmed_and_one_byte_more_is_413():
    raw = json.dumps(webhook(instances=range(2000), summary="😀" * 20)).encode().ljust(limits.REQUEST_BYTES)
    status, queued = post(raw)
    assert (status, queued["alert"]["title"]) == (200, "[FIRING:2000] HighErrorRate payments")
    assert "2000 alerts, of which the first follow" in queued["alert"]["body"][: limits.ALERT_CARD_UNITS]
    assert len(json.dumps(queued)) < 16 * limits.KIB
    assert post(raw + b" ")[0] == 413


def test_alerts_that_the_sender_left_out_are_counted():
    alert, grown = (post(webhook(instances="ab") | {"truncatedAlerts": count})[1]["alert"] for count in (498, 499))
    assert alert["title"] == "[FIRING:2+] HighErrorRate payments"
    assert "500 alerts, of which the first follow" in alert["body"]
    assert alert["digest"] != grown["digest"]


def test_grafana_is_told_from_alertmanager_and_its_values_and_links_are_kept():
    body = webhook() | {"orgId": 1}
    body["alerts"][0] |= {"values": {"B": 44.2, "C": 0}, "dashboardURL": "https://g.example/d/1", "panelURL": ""}
    queued = post(body)[1]
    assert (queued["hooks"], post(webhook())[1]["hooks"]) == (SHARED[1:], SHARED[:1])
    assert queued["alert"]["body"].endswith("value B: 44.2\n  value C: 0\n  dashboard: https://g.example/d/1")


def test_a_secret_is_redacted_before_it_is_cut_or_queued():
    queued = post(webhook(summary="x" * 970 + " AKIAIOSFODNN7EXAMPLE and more", api_key="s3cr3tvalue123"))[1]
    assert "AKIA" not in json.dumps(queued)
    assert "s3cr3t" not in json.dumps(queued)


ODD = st.sampled_from([None, 1, True, "", "\ud800", "javascript:x", [], [[]], {}, {"alertname": {"a": None}}])
OUTER, INNER = [*webhook(), "orgId", "truncatedAlerts"], [*webhook()["alerts"][0], "values"]


@given(st.dictionaries(st.sampled_from(OUTER), ODD, max_size=3), st.dictionaries(st.sampled_from(INNER), ODD))
def test_odd_values_are_queued_as_text_or_refused_and_never_an_error_of_ours(outer, inner):
    status, queued = post(webhook() | {"alerts": [webhook()["alerts"][0] | inner]} | outer)
    assert status == 400 or json.dumps(queued, ensure_ascii=False).encode()


def test_the_function_loads_neither_pydantic_nor_re2():
    imports = "import sys, threadwire.bootstrap, threadwire.usecases.edge.webhooks"
    code = imports + "; print({'pydantic', 're2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

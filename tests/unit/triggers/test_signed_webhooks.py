import json
import time
from urllib.parse import urlencode

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.manual.pages import page, yaml_blocks
from tests.support import hooks as sent
from tests.support.alerts import hook, preset
from tests.support.configs import faults
from tests.support.hooks import CHECK_FIELDS, SECRET, call_hook, signature, signed_hook, standard_signature
from threadwire.core.base import limits
from threadwire.core.triggers.event_patterns import check_pattern, matches
from threadwire.core.triggers.payloads import at

BEARER = {"authorization": f"Bearer {SECRET}"}
EVENTS = {"pagerduty": sent.pagerduty_event(), "github": sent.workflow_event(), "sentry": sent.sentry_issue_event()}
EVERY_SENDER = [*map(signed_hook, [*EVENTS, "standard"]), signed_hook("webhook", fields=CHECK_FIELDS)]


def raw(payload):
    return json.dumps(payload).encode()


@pytest.mark.parametrize("source", EVENTS)
def test_only_the_senders_own_signature_of_that_body_is_let_in(source):
    body, triggers = raw(EVENTS[source]), [signed_hook(source)]
    [name] = good = signature(source, body)
    assert len(call_hook(triggers, body, good)[1]) == 1
    others = [signature(other, body) for other in EVENTS if other != source]
    for headers in ({}, BEARER, {name: ""}, {name: "é\ud800"}, signature(source, body, "other"), *others):
        assert call_hook(triggers, body, headers) == (401, [])
    assert call_hook(triggers, body + b" ", good) == (401, [])


@pytest.mark.parametrize(("age", "status"), [(0, 200), (-30, 200), (limits.SIGNATURE_AGE + 5, 401), (-3600, 401)])
def test_a_standard_webhook_must_be_recent(age, status):
    body = raw({"type": "invoice.failed", "data": {"id": "in_1"}})
    assert call_hook([signed_hook("standard")], body, standard_signature(body, time.time() - age))[0] == status


@pytest.mark.parametrize(
    "change", [{"webhook-id": "msg_2"}, {"webhook-timestamp": "soon"}, {"webhook-timestamp": "9" * 400}]
)
def test_a_standard_webhooks_id_and_time_are_signed(change):
    body = raw({"type": "invoice.failed"})
    assert call_hook([signed_hook("standard")], body, standard_signature(body, time.time()) | change) == (401, [])


def test_any_json_can_be_signed_in_the_standard_way_or_in_githubs():
    body, triggers = raw(sent.check_event()), [signed_hook("webhook", fields=CHECK_FIELDS)]
    for headers in (standard_signature(body, time.time()), signature("github", body), signature("jira", body)):
        [alert] = call_hook(triggers, body, headers)[1]
        assert (alert.name, alert.key, alert.state, alert.body) == ("Backup", "7", "down", "exit 1")


def test_an_unsigned_id_does_not_make_a_replay_new():
    body = raw(sent.workflow_event())
    replays = [call_hook(EVERY_SENDER, body, signature("github", body) | {"webhook-id": id})[1] for id in "ab"]
    assert replays[0] == replays[1] != []


@pytest.mark.parametrize(
    "payload", [sent.pagerduty_event(kind="acknowledged"), {"event": {"event_type": "pagey.ping"}}, {}, [], None]
)
def test_an_authentic_event_that_is_no_alert_is_200(payload):
    assert call_hook([signed_hook("pagerduty")], raw(payload), signature("pagerduty", raw(payload))) == (200, [])


def test_githubs_default_form_encoding_is_read():
    body = urlencode({"payload": json.dumps(sent.workflow_event())}).encode()
    [alert] = call_hook([signed_hook("github")], body, signature("github", body))[1]
    assert alert.title == "[FIRING] Deploy on main in acme/shop"


def test_without_a_body_pointer_every_value_is_shown_under_its_name_and_secrets_are_not():
    payload = [{"name": "Sync", "db": {"password": "hunter2hunter2", "port": 5432}, "url": "javascript:x"}]
    [alert] = call_hook([hook("webhook", fields={"title": "/0/name", "link": "/0/url"})], raw(payload), BEARER)[1]
    assert (alert.key, alert.link, "hunter2" in alert.body) == ("Sync", "", False)
    assert "0.db.port: 5432" in alert.body


def test_keys_that_trimming_would_make_equal_stay_apart():
    triggers = [hook("webhook", fields={"title": "/t", "key": "/k"})]
    keys = [*("x" * 300 + end for end in "ab"), *(f"password=hunter2hunter{end}" for end in "ab")]
    assert len({call_hook(triggers, raw({"t": "T", "k": key}), BEARER)[1][0].key for key in keys}) == 4


def test_the_manuals_datadog_template_is_read():
    template = page("guides/webhooks.md").split("```json")[1].split("```")[0]
    [alert] = call_hook([hook("datadog")], template.replace("$ALERT_TRANSITION", "Warn").encode(), BEARER)[1]
    assert (alert.name, alert.key) == ("$EVENT_TITLE", "$ALERT_CYCLE_KEY")


def test_the_manuals_triggers_load():
    lists = [yaml.safe_load(block) for block in yaml_blocks(page("guides/webhooks.md")) if "kind:" not in block]
    assert lists
    assert [fault for chat in lists for fault in faults(binding={"chat": chat})] == []


def _leaves(value, pointer=""):
    for name, inner in value.items():
        yield f"{pointer}/{name}"
        yield from _leaves(inner, f"{pointer}/{name}") if isinstance(inner, dict) else ()


ODD = st.sampled_from([None, 1e308, True, "", "\ud800", "0000-99", "9" * 5000, [], [[]], {}, {"a": {"b": None}}])


@given(st.sampled_from(list(EVENTS)), st.data())
def test_an_odd_value_anywhere_is_queued_as_text_or_ignored(source, data):
    payload = json.loads(raw(EVENTS[source]))
    parent, _, name = data.draw(st.sampled_from(list(_leaves(payload)))).rpartition("/")
    at(payload, parent)[name] = data.draw(ODD)
    status, alerts = call_hook(EVERY_SENDER, raw(payload), signature(source, raw(payload)))
    assert status == 200
    assert len(json.dumps(alerts, ensure_ascii=False).encode()) < 16 * limits.KIB


@pytest.mark.parametrize(
    ("pointer", "value"), [("/a~1b/~0", 1), ("/l/1", "y"), ("/l/01", None), ("/l/-", None), ("/l/2", None), ("/", 0)]
)
def test_pointers_follow_their_rfc(pointer, value):
    assert at({"a/b": {"~": 1}, "l": ["x", "y"], "": 0}, pointer) == value


@pytest.mark.parametrize(
    ("conditions", "taken", "left"),
    [
        (["a", 5, None], ["a", 5.0, None, ["x", "a"]], ["A", "5", {}, []]),
        ([1], [1], [True]),
        ([{"prefix": "ab"}, {"suffix": "yz"}], ["abc", "xyz"], ["b", 1]),
        ([{"equals-ignore-case": "Ab"}], ["aB"], ["abc"]),
        ([{"anything-but": ["a", "b"]}], ["c", ["a", "c"]], ["a", ["a", "b"], {}]),
        ([{"anything-but": {"prefix": "a"}}], ["b"], ["ab"]),
        ([{"numeric": [">=", 7, "<", 9]}], [7, 8.9], [9, "8", True]),
        ([{"exists": True}], ["", None], [{"a": 1}]),
        ([{"exists": False}], [{"a": 1}], [0]),
    ],
)
def test_an_event_pattern_means_what_it_does_in_eventbridge(conditions, taken, left):
    pattern = {"detail": {"v": conditions}}
    check_pattern(pattern)
    assert [value for value in taken + left if matches(pattern, {"detail": [{"v": value}]})] == taken


def events(**fields):
    return {"type": "alert", "source": "eventbridge", **fields}


def own_events(**pattern):
    return events(pattern={"source": ["aws.ec2"]} | pattern, fields={"title": "/id"})


@pytest.mark.parametrize(
    ("trigger", "field", "said"),
    [
        ({"type": "alert", "source": "github"}, "signingSecretRef", "is required"),
        (hook("pagerduty"), "tokenSecretRef", "is for the source"),
        (signed_hook("datadog"), "signingSecretRef", "is for the source"),
        (hook("webhook"), "fields", "is required"),
        (
            hook("webhook", fields=CHECK_FIELDS, signingSecretRef={"name": "b"}),
            "signingSecretRef",
            "cannot be combined",
        ),
        (hook("webhook", fields={"title": "check.name"}), "fields.title", "JSON Pointer"),
        (hook("webhook", fields={"title": "/a", "key": "/a~b"}), "fields.key", "JSON Pointer"),
        (hook("webhook", fields={"title": "/" * (limits.POINTER_BYTES + 1)}), "fields.title", "longer than"),
        (hook("webhook", fields={"key": "/a"}), "fields.title", "is required"),
        (hook("webhook", fields={"title": "/a"}, thread={"closeWhen": {"state": "up"}}), "fields.state", "closeWhen"),
        (signed_hook("sentry", fields=CHECK_FIELDS), "fields", "is for the source"),
        (hook(preset="ecs"), "preset", "is for the source eventbridge"),
        (preset("guardduty"), "preset", "must be one of alertmanager"),
        (events(), "preset", "is required"),
        (events(preset="sentry"), "preset", "must be one of health"),
        (events(preset="ecs", fields={"title": "/id"}), "fields", "given by the preset"),
        (events(preset="ecs", pattern={"detail": "x"}), "pattern", "needs a list"),
        (events(pattern={"source": ["aws.ec2"]}), "fields", "is required"),
        (own_events(source=["threadwire"]), "pattern", "other than threadwire"),
        (own_events(source=[{"prefix": ""}]), "pattern", "by name"),
        (own_events(detail={"ip": [{"cidr": "10.0.0.0/8"}]}), "pattern", "not supported"),
        (own_events(detail={"n": [{"numeric": [">", "1"]}]}), "pattern", "not supported"),
        (own_events(id=["x" * limits.EVENT_PATTERN_CHARS]), "pattern", "is longer than"),
    ],
)
def test_a_wrong_trigger_is_refused_with_its_field(trigger, field, said):
    [fault] = faults(binding={"chat": {"triggers": [trigger]}})
    assert (fault.field, said in fault.message) == (f"spec.chat.triggers[0].{field}", True), fault

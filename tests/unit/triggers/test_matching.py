import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import alerts as sent
from tests.support.alerts import attached, context, preset, section, trigger
from threadwire.core.base import limits
from threadwire.core.slack.reading import FIELDS, message_fields, readable
from threadwire.core.triggers.rules import Match, Miss, first_match


def matched(message, *written):
    return first_match(enumerate(map(trigger, written)), message_fields(message))


def custom(**fields):
    return {"type": "botMessage", "from": {"id": "B1"}, **fields}


@pytest.mark.parametrize(
    ("name", "messages", "key", "alertname"),
    [
        (
            "alertmanager",
            [sent.alertmanager(), sent.alertmanager(count=2, common="critical"), sent.alertmanager(common="")],
            "HighErrorRate payments",
            "HighErrorRate",
        ),
        (
            "alertmanager",
            [sent.alertmanager("Défaut [eu] (prod)", common=common) for common in ("", "a (b) c", "x")],
            "Défaut [eu] (prod)",
            "Défaut",
        ),
        ("alertmanager", [sent.alertmanager("", common="Ungrouped api-1")], "Ungrouped", "Ungrouped"),
        ("alertmanager", [sent.alertmanager("", common="")], "", ""),
        (
            "grafana",
            [sent.grafana(), sent.grafana(state="FIRING:1, RESOLVED:2", common="x")],
            "High CPU usage Servers",
            "High CPU usage",
        ),
        ("cloudwatch", [sent.amazon_q()], "payments | 5xx eu-west-1 123456789012", "payments | 5xx"),
        (
            "datadog",
            [sent.datadog(prefix=prefix) for prefix in ("Triggered:", "Warn:", "Re-Triggered:", "[P3] [Triggered]")],
            "4711 host%3Adb-1",
            "Disk is full on db-1",
        ),
        ("pagerduty", [sent.pagerduty(), sent.pagerduty(status="Acknowledged")], "Q1ABCDEF", "DNS is not resolved"),
        ("sentry", [sent.sentry()], "123", "KeyError: 'card'"),
        ("sentry", [sent.sentry_metric()], "alerts 77", "p95 latency"),
    ],
)
def test_a_preset_reads_its_senders_default_message(name, messages, key, alertname):
    for message in messages:
        assert matched(message, preset(name)).values == {"state": "FIRING", "key": key, "alertname": alertname}


def test_alertmanager_is_read_from_its_fallback_when_the_title_is_a_teams_own():
    message = sent.alertmanager(fires=False)
    message["attachments"][0]["title"] = "RESOLVED - HighErrorRate"
    match = matched(message, preset())
    assert (match.fires, match.key) == (False, "HighErrorRate payments")


def test_amazon_qs_latest_update_wins_over_the_card_above_it():
    assert not matched(sent.amazon_q(latest="OK"), preset("cloudwatch")).fires


@pytest.mark.parametrize("name", ["alertmanager", "grafana", "cloudwatch", "datadog", "pagerduty", "sentry"])
def test_a_preset_leaves_its_senders_other_messages_alone(name):
    [miss] = matched({"text": "The integration was added to this channel."}, preset(name))
    assert miss.entry.endswith("of the preset")


def test_a_written_extract_replaces_the_presets_of_that_name():
    extract = {"key": {"field": "title", "regex": r"\((?P<key>\S+)"}}
    assert matched(sent.alertmanager(), preset(extract=extract)).values == {
        "key": "api-1",
        "state": "FIRING",
        "alertname": "HighErrorRate",
    }


def test_the_first_trigger_that_takes_a_message_wins_and_the_others_name_their_first_miss():
    misses = [
        custom(match={"text": "deploy", "title": "x"}),
        custom(exclude={"text": "(?i)FAILED"}),
        custom(extract={"id": {"field": "text", "regex": r"#(?P<id>\d+)"}}),
    ]
    message = {"text": "deploy failed"}
    assert matched(message, *misses) == [
        Miss(0, "match.title", "x"),
        Miss(1, "exclude.text", "(?i)FAILED"),
        Miss(2, "extract.id", r"#(?P<id>\d+)"),
    ]
    assert matched(message, *misses, custom(), custom()).position == 3


def test_regexes_read_the_first_16_kib_and_no_split_character():
    head = "a" * (limits.MATCHED_FIELD_BYTES - 1)
    assert isinstance(matched({"text": head + "z and more"}, custom(match={"text": "z$"})), Match)
    assert isinstance(matched({"text": head + "é"}, custom(match={"text": "^a+$"})), Match)
    assert not isinstance(matched({"text": head + "az"}, custom(match={"text": "z"})), Match)


def test_every_attachment_and_nested_block_is_read():
    table = {"type": "table", "rows": [[{"type": "raw_text", "text": "cell <1>"}]]}
    message = attached(pretext="pre", title="T &amp; C", fields=[{"title": "Env", "value": "prod"}], footer="foot")
    message["attachments"] += [
        {"title": "second", "blocks": [section("<https://a.example|inner>"), table, context("c")]}
    ]
    assert readable(message).splitlines() == [
        *("T & C", "pre", "Env: prod", "second", "inner (https://a.example)", "cell <1>", "foot", "c")
    ]


KEYS = st.sampled_from(["text", "type", "blocks", "attachments", "elements", "fields", "rows", "title", "url"])
KINDS = st.sampled_from(["section", "table", "link", "button", "rich_text", "context", "\ud800"])
SHAPES = st.recursive(
    st.none() | st.integers() | KINDS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=15
)


@given(st.dictionaries(KEYS, SHAPES))
def test_a_message_of_any_shape_has_six_fields(message):
    assert list(message_fields(message)) == list(FIELDS)
    assert isinstance(matched(message, custom(match={"body": ".*"})), Match)

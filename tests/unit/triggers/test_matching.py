import pytest

from tests.support import alerts as sent
from tests.support.alerts import attached, preset, section, trigger
from threadwire.core.base import limits
from threadwire.core.slack.reading import message_fields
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


NAMES = ["Checkout error rate is high", ":red_circle: Down", ":large_green_circle: Up", "Resolved: DNS flaps"]
LAYOUTS = {
    "text": lambda card: {"text": card},
    "block": lambda card: {"text": "", "blocks": [section(card)]},
    "both": lambda card: {"text": card, "blocks": [section(line) for line in card.splitlines()]},
    "attachment": lambda card: attached(text=card),
    "attached block": lambda card: attached(blocks=[section(card)]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("circle", "state"),
    [
        (":red_circle:", "FIRING"),
        (":large_yellow_circle:", "FIRING"),
        (":large_green_circle:", "RESOLVED"),
        ("🟢", "RESOLVED"),
    ],
)
def test_pagerdutys_state_is_the_circle_before_the_link(circle, state, name, layout):
    values = matched(LAYOUTS[layout](sent.pagerduty_card(circle, name)), preset("pagerduty")).values
    assert values == {"key": "Q0EXAMPLE1", "state": state, "alertname": name.rpartition("circle: ")[2]}

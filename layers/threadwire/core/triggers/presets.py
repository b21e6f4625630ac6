"""How to read each sender's default message.

A value has several searches, tried in order, because one sender has several layouts and teams change the title.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from threadwire.core.base.alert_states import FIRING, RESOLVED
from threadwire.core.slack.reading import FieldName


class Search(NamedTuple):
    field: FieldName
    regex: str
    means: str | None = None  # the value, where it is not what the groups matched


class Preset(NamedTuple):
    extracts: Mapping[str, Sequence[Search]]
    reply_state: Sequence[Search] = ()  # where a reply under an alert words its state differently from a post
    firing_count: Sequence[Search] = ()  # how many of a group's instances fire
    has_a_key_for_each_firing: bool = False  # so only its name says that it has fired before


def _in_fields(regex: str, means: str | None = None, *fields: FieldName) -> list[Search]:
    return [Search(field, regex, means) for field in fields or ("title", "text")]


# `[FIRING:2] <group's labels> (<other common labels>)`. The count and the brackets change as the group grows.
_STATUS = r"^\[(?:FIRING|RESOLVED)[^\]]*\] "
_COMMON = r"\((?:[^()]|\([^()]*\))*\)"
_GROUP_STATE = _in_fields(r"^\[(FIRING|RESOLVED)[\]:]", None, "title", "fallback")
_FIRST_LABEL = _in_fields(_STATUS + r" ?\(?([^\s()|]+)", None, "fallback", "title")
_GROUP_KEY = [
    Search("fallback", rf"{_STATUS}(\S.*) (?:{_COMMON})? \| \S*$"),
    Search("title", rf"{_STATUS}([^\s].*?)(?: {_COMMON}| ?)$"),
    *_FIRST_LABEL,  # nothing is grouped on
]
_FIRING_COUNT = _in_fields(r"^\[FIRING:(\d{1,9})\b", None, "title", "fallback")
_UNNAMED = Search("title", "", "")

_ALARM = r"CloudWatch Alarm \| (.+) \| ([a-z0-9-]+) \| Account: ([^\s*]+)"
_ALARM_STATE = [
    Search("body", r"Latest Update.* is in \W?OK\W? state", RESOLVED),
    Search("body", r"Latest Update.* is in \W?ALARM\W? state", FIRING),
    Search("footer", r"Latest Update.* is in \W?OK\W? state", RESOLVED),
    Search("footer", r"Latest Update.* is in \W?ALARM\W? state", FIRING),
    Search("body", r"(?m)^\W*Alarm State\W+OK\b", RESOLVED),
    Search("body", r"(?m)^\W*Alarm State\W+ALARM\b", FIRING),
    *_in_fields(r"(?::white_check_mark:|✅) CloudWatch Alarm", RESOLVED),
    *_in_fields(r"(?::rotating_light:|🚨) CloudWatch Alarm", FIRING),
]

_PRIORITY = r"^(?:\[P\d\] )?\[?"
_MONITOR_FIRES = r"(?:Re-)?(?:Triggered|Warn|No [Dd]ata)"
_MONITOR_NAME = rf"{_PRIORITY}(?:{_MONITOR_FIRES}|Recovered)(?::|[^\]]*\]) (.+)"

_INCIDENT = r"https://[\w.-]+\.pagerduty\.com/incidents/(\w+)"
_EMOJI = r"(?:[\s*_🔴🟡🟠🟢]|:[\w+-]+:)*"
# A status opens a line or follows its label, so that an incident about "resolved" DNS names stays open.
_INCIDENT_RESOLVED = (
    rf"(?m)(?:^|\| ){_EMOJI}(?:Status:?{_EMOJI}|Incident )?Resolved(?:[*_]*$|[*_]* (?:by|via|at|on) |[*_]*:)"
)
_INCIDENT_NAME = rf"^{_EMOJI}(?:\[?#\d+\]?:? )?([^\s*].*?)\*?(?: \(https?://\S*\))?\*?(?:\n|$)"
# The current card shows its state only as a circle before the incident's link. A circle in the name does not count.
_GREEN = r"(?::large_green_circle:|🟢) "
_RED_OR_YELLOW = r"(?::(?:red|large_yellow|large_orange)_circle:|[🔴🟡🟠]) "
_STATUS_RESOLVED = rf"(?m)(?:^|\| ){_EMOJI}Status:?{_EMOJI}Resolved\b"
_EVERYWHERE: tuple[FieldName, ...] = ("link", "text", "body", "footer", "fallback")

_METRIC_ALERT = r"^\*?(?:Critical|Warning|Resolved): (.+?)\*?(?: \(https?://\S*\))?$"
_SHOWN_RESOLVED = _in_fields(r"(?m)^\W*State: \*?Resolved\b|^\W*Issue resolved by\b", RESOLVED, "footer", "body")
_ISSUE_RESOLVED = r"(?i)\bmarked .*\bas resolved\b|^\W*(?:issue )?resolved by\b|\bhas been resolved\b"


def _circle(circle: str, state: str) -> list[Search]:
    """A title has lost its link's address, so there the circle must come first."""
    line = rf"(?m)^{circle}.*{_INCIDENT}"
    return [Search("title", f"^{circle}", state), *_in_fields(line, state, "text", "body")]


PRESETS = {
    "alertmanager": Preset(
        {"state": _GROUP_STATE, "key": [*_GROUP_KEY, _UNNAMED], "alertname": [*_FIRST_LABEL, _UNNAMED]},
        firing_count=_FIRING_COUNT,
    ),
    "grafana": Preset(
        {
            "state": _GROUP_STATE,
            "key": [*_GROUP_KEY, _UNNAMED],
            "alertname": [Search("body", r"(?m)^ ?- alertname = (.+)$"), *_FIRST_LABEL, _UNNAMED],
        },
        firing_count=_FIRING_COUNT,
    ),
    "cloudwatch": Preset(
        {
            "key": _in_fields(_ALARM),
            "state": _ALARM_STATE,
            "alertname": _in_fields(r"CloudWatch Alarm \| (.+) \| [a-z0-9-]+ \| Account: "),
        },
        reply_state=[
            *_in_fields(r" is in \W?OK\W? state", RESOLVED),
            *_in_fields(r" is in \W?ALARM\W? state", FIRING),
            *_ALARM_STATE,
        ],
    ),
    "datadog": Preset(
        {
            "state": [
                Search("title", rf"{_PRIORITY}Recovered\b", RESOLVED),
                Search("title", rf"{_PRIORITY}{_MONITOR_FIRES}\b", FIRING),
            ],
            "key": [
                Search("link", r"/monitors[/#](\d+)(?:\S*?[?&]group=([^&#\s]*))?"),
                Search("title", _MONITOR_NAME),
            ],
            "alertname": [Search("title", _MONITOR_NAME)],
        }
    ),
    "pagerduty": Preset(
        {
            "key": _in_fields(_INCIDENT, None, *_EVERYWHERE),
            "state": [
                *_circle(_GREEN, RESOLVED),
                *_in_fields(_STATUS_RESOLVED, RESOLVED, "body", "footer", "text"),
                *_circle(_RED_OR_YELLOW, FIRING),
                *_in_fields(_INCIDENT_RESOLVED, RESOLVED, "body", "footer", "text", "title"),
                Search("title", "", FIRING),
            ],
            "alertname": [*_in_fields(_INCIDENT_NAME, None, "title", "text", "body"), _UNNAMED],
        },
        reply_state=[
            *_circle(_GREEN, RESOLVED),
            *_in_fields(_INCIDENT_RESOLVED, RESOLVED, "text", "title", "body", "footer"),
        ],
        has_a_key_for_each_firing=True,
    ),
    "sentry": Preset(
        {
            "key": [
                *_in_fields(r"https?://\S+/issues/(\d+)", None, "link", "text"),
                Search("link", r"https?://\S+/(alerts)/rules/details/(\d+)"),
            ],
            "state": [
                Search("text", r"^\*?Resolved: .*/alerts/", RESOLVED),
                *_SHOWN_RESOLVED,
                Search("title", "", FIRING),
            ],
            "alertname": [
                Search("text", _METRIC_ALERT),
                Search("title", rf"^{_EMOJI}([^\s*].*?)\*?$"),
                _UNNAMED,
            ],
        },
        reply_state=[
            *_in_fields(_ISSUE_RESOLVED, RESOLVED),
            *_SHOWN_RESOLVED,
            *_in_fields(r"^\*?Resolved: ", RESOLVED),
            *_in_fields(r"^\*?(?:Critical|Warning): ", FIRING),
            *_in_fields(r"(?m)^\W*State: \*?(?:New|Ongoing|Regressed|Escalating)\b", FIRING, "footer"),
        ],
    ),
}

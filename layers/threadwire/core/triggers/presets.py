"""How to read each sender's default message.

A value has several places, tried in order, because one sender has several layouts and teams change the title.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from threadwire.core.slack.reading import FieldName

FIRING = "FIRING"
RESOLVED = "RESOLVED"


class Place(NamedTuple):
    field: FieldName
    regex: str
    means: str | None = None  # the value, where it is not what the groups matched


class Preset(NamedTuple):
    extracts: Mapping[str, Sequence[Place]]
    # The state that a reply under an alert reports, where the places for a post will not do.
    reply_state: Sequence[Place] = ()


def _either(regex: str, means: str | None = None, *fields: FieldName) -> list[Place]:
    return [Place(field, regex, means) for field in fields or ("title", "text")]


# `[FIRING:2] <group's labels> (<other common labels>)`. The count and the brackets change as the group grows.
_STATUS = r"^\[(?:FIRING|RESOLVED)[^\]]*\] "
_COMMON = r"\((?:[^()]|\([^()]*\))*\)"
_GROUP_STATE = _either(r"^\[(FIRING|RESOLVED)[\]:]", None, "title", "fallback")
_FIRST_LABEL = _either(_STATUS + r" ?\(?([^\s()|]+)", None, "fallback", "title")
_GROUP_KEY = [
    Place("fallback", rf"{_STATUS}(\S.*) (?:{_COMMON})? \| \S*$"),
    Place("title", rf"{_STATUS}([^\s].*?)(?: {_COMMON}| ?)$"),
    *_FIRST_LABEL,  # nothing is grouped on
]
_UNNAMED = Place("title", "", "")

_ALARM = r"CloudWatch Alarm \| (.+) \| ([a-z0-9-]+) \| Account: ([^\s*]+)"
_ALARM_STATE = [
    Place("body", r"Latest Update.* is in \W?OK\W? state", RESOLVED),
    Place("body", r"Latest Update.* is in \W?ALARM\W? state", FIRING),
    Place("footer", r"Latest Update.* is in \W?OK\W? state", RESOLVED),
    Place("footer", r"Latest Update.* is in \W?ALARM\W? state", FIRING),
    Place("body", r"(?m)^\W*Alarm State\W+OK\b", RESOLVED),
    Place("body", r"(?m)^\W*Alarm State\W+ALARM\b", FIRING),
    *_either(r"(?::white_check_mark:|✅) CloudWatch Alarm", RESOLVED),
    *_either(r"(?::rotating_light:|🚨) CloudWatch Alarm", FIRING),
]

_PRIORITY = r"^(?:\[P\d\] )?\[?"
_MONITOR_FIRES = r"(?:Re-)?(?:Triggered|Warn|No [Dd]ata)"
_MONITOR_NAME = rf"{_PRIORITY}(?:{_MONITOR_FIRES}|Recovered)(?::|[^\]]*\]) (.+)"

_INCIDENT = r"https://[\w.-]+\.pagerduty\.com/incidents/(\w+)"
_EMOJI = r"(?:[\s*_]|:[\w+-]+:)*"
# A status opens a line or follows its label, so that an incident about "resolved" DNS names stays open.
_INCIDENT_RESOLVED = (
    rf"(?m)(?:^|\| ){_EMOJI}(?:Status:?{_EMOJI}|Incident )?Resolved(?:[*_]*$|[*_]* (?:by|via|at|on) |[*_]*:)"
)
_INCIDENT_NAME = rf"^{_EMOJI}(?:\[?#\d+\]?:? )?([^\s*].*?)\*?(?: \(https?://\S*\))?\*?(?:\n|$)"
_EVERYWHERE: tuple[FieldName, ...] = ("link", "text", "body", "footer", "fallback")

_METRIC_ALERT = r"^\*?(?:Critical|Warning|Resolved): (.+?)\*?(?: \(https?://\S*\))?$"
_SHOWN_RESOLVED = _either(r"(?m)^\W*State: \*?Resolved\b|^\W*Issue resolved by\b", RESOLVED, "footer", "body")
_ISSUE_RESOLVED = r"(?i)\bmarked .*\bas resolved\b|^\W*(?:issue )?resolved by\b|\bhas been resolved\b"

PRESETS = {
    "alertmanager": Preset(
        {"state": _GROUP_STATE, "key": [*_GROUP_KEY, _UNNAMED], "alertname": [*_FIRST_LABEL, _UNNAMED]}
    ),
    "grafana": Preset(
        {
            "state": _GROUP_STATE,
            "key": [*_GROUP_KEY, _UNNAMED],
            "alertname": [Place("body", r"(?m)^ ?- alertname = (.+)$"), *_FIRST_LABEL, _UNNAMED],
        }
    ),
    "cloudwatch": Preset(
        {
            "key": _either(_ALARM),
            "state": _ALARM_STATE,
            "alertname": _either(r"CloudWatch Alarm \| (.+) \| [a-z0-9-]+ \| Account: "),
        },
        reply_state=[
            *_either(r" is in \W?OK\W? state", RESOLVED),
            *_either(r" is in \W?ALARM\W? state", FIRING),
            *_ALARM_STATE,
        ],
    ),
    "datadog": Preset(
        {
            "state": [
                Place("title", rf"{_PRIORITY}Recovered\b", RESOLVED),
                Place("title", rf"{_PRIORITY}{_MONITOR_FIRES}\b", FIRING),
            ],
            "key": [
                Place("link", r"/monitors[/#](\d+)(?:\S*?[?&]group=([^&#\s]*))?"),
                Place("title", _MONITOR_NAME),
            ],
            "alertname": [Place("title", _MONITOR_NAME)],
        }
    ),
    "pagerduty": Preset(
        {
            "key": _either(_INCIDENT, None, *_EVERYWHERE),
            "state": [
                *_either(_INCIDENT_RESOLVED, RESOLVED, "body", "footer", "text", "title"),
                Place("title", "", FIRING),
            ],
            "alertname": [*_either(_INCIDENT_NAME), _UNNAMED],
        },
        reply_state=_either(_INCIDENT_RESOLVED, RESOLVED, "text", "title", "body", "footer"),
    ),
    "sentry": Preset(
        {
            "key": [
                *_either(r"https?://\S+/issues/(\d+)", None, "link", "text"),
                Place("link", r"https?://\S+/(alerts)/rules/details/(\d+)"),
            ],
            "state": [
                Place("text", r"^\*?Resolved: .*/alerts/", RESOLVED),
                *_SHOWN_RESOLVED,
                Place("title", "", FIRING),
            ],
            "alertname": [
                Place("text", _METRIC_ALERT),
                Place("title", rf"^{_EMOJI}([^\s*].*?)\*?$"),
                _UNNAMED,
            ],
        },
        reply_state=[
            *_either(_ISSUE_RESOLVED, RESOLVED),
            *_SHOWN_RESOLVED,
            *_either(r"^\*?Resolved: ", RESOLVED),
            *_either(r"^\*?(?:Critical|Warning): ", FIRING),
            *_either(r"(?m)^\W*State: \*?(?:New|Ongoing|Regressed|Escalating)\b", FIRING, "footer"),
        ],
    ),
}

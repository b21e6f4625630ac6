"""What operators type to name a thread, a person, a Binding or a time."""

import re
from collections.abc import Collection
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from pydantic import TypeAdapter

from threadwire.core.chat.ids import ThreadId
from threadwire.core.config.faults import suggestion
from threadwire.core.config.values import Duration
from threadwire_cli.base.errors import CommandError

_CHANNEL = r"([CGD][A-Z0-9]{2,31})"
_TS = r"([0-9]{10})\.([0-9]{6})"
_MESSAGE_PATHS = (
    rf"/archives/{_CHANNEL}/p([0-9]{{10}})([0-9]{{6}})/?",
    rf"/client/\w+/\w+/thread/{_CHANNEL}-{_TS}/?",  # the address bar of Slack in a browser
    rf"{_CHANNEL}/{_TS}",  # as `threadwire audit` prints it
)
_BINDINGS_LISTED = 10


def thread_of(link: str) -> str:
    try:
        parts = urlsplit(link.strip().strip("<>"))
    except ValueError:
        parts = urlsplit("")
    found = next((found for path in _MESSAGE_PATHS if (found := re.fullmatch(path, parts.path))), None)
    roots = parse_qs(parts.query, keep_blank_values=True).get("thread_ts")
    if not found or (roots and not re.fullmatch(_TS, roots[0])):
        example = "https://example.slack.com/archives/C0123456789/p1700000000123456"
        raise CommandError(f"That is not a link to a Slack message. Choose Copy link on one, which gives {example}.")
    return ThreadId.of(found[1], roots[0] if roots else f"{found[2]}.{found[3]}")


def person_of(text: str) -> str:
    if not re.fullmatch(r"[UW][A-Z0-9]{2,31}", text):
        raise CommandError("Name a person by member id, such as U0123456789: Copy member ID in their Slack profile.")
    return text


def binding_id(text: str) -> str:
    return text if "/" in text else f"default/{text}"


def binding_among(text: str, ids: Collection[str]) -> str:
    """A bare name will do where only one namespace has it."""
    named = [id for id in ids if text in (id, id.partition("/")[2])]
    if len(named) == 1:
        return named[0]
    if named:
        raise CommandError(f"Several Bindings are called {text}. Name one of {', '.join(sorted(named))}.")
    known = f" There are: {', '.join(sorted(ids))}." if 0 < len(ids) <= _BINDINGS_LISTED else ""
    raise CommandError(f"There is no Binding {text}.{known or suggestion(binding_id(text), ids)}")


def duration_of(text: str, option: str) -> float:
    try:
        return float(TypeAdapter(Duration).validate_python(text))
    except ValueError:
        raise CommandError(f"{option} takes a duration such as 90s or 5m.") from None


def time_of(text: str, option: str, now: float) -> float:
    try:
        if text[-1:] in "dhms":
            return now - TypeAdapter(Duration).validate_python(text)
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError, OverflowError:
        raise CommandError(f"{option} takes an age such as 2h or 7d, or a UTC time such as 2027-01-31T09:00.") from None

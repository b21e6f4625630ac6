"""What Threadwire itself says about alerts. Only a card has any of an alert's text, and Slack parses none of that."""

from datetime import UTC, datetime

from threadwire.core.base.text import counted
from threadwire.core.chat.content import AlertCard, Notice
from threadwire.core.config.values import duration_text
from threadwire.core.triggers.episodes import Episode
from threadwire.core.triggers.incoming import Alert
from threadwire.core.triggers.records import Digest


def card(alert: Alert) -> AlertCard:
    return AlertCard(title=alert.title, is_firing=alert.fires, body=alert.body, link=alert.link)


def note(episode: Episode) -> Notice:
    often = f"{episode.repeats} times, last " if episode.repeats > 1 else ""
    again = f"again {often}at {_time(episode.fired_at)}"
    if episode.is_open:
        return Notice(sentence=f"Fired {again}.")
    resolved = f"Resolved at {_time(episode.resolved_at)}"
    return Notice(sentence=f"{resolved}, after firing {again}." if episode.reopened else f"{resolved}.")


def digest_line(digest: Digest) -> Notice:
    total, window = sum(digest.counts.values()), duration_text(digest.window)
    reasons = ", ".join(f"{reason}: {count}" if count < total else reason for reason, count in digest.counts.items())
    return Notice(sentence=f"{counted(total, digest.noun)} not investigated in the last {window} ({reasons}).")


def _time(at: float) -> str:
    """Slack shows it in each reader's own zone."""
    return f"<!date^{int(at)}^{{time}} on {{date_short}}|{datetime.fromtimestamp(at, UTC):%H:%M UTC on %Y-%m-%d}>"

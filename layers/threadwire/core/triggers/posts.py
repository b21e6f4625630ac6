"""What Threadwire itself says about alerts. Only a card has any of an alert's text, and Slack parses none of that."""

import re
from datetime import UTC, datetime

from threadwire.core.base import limits
from threadwire.core.base.text import counted, cut
from threadwire.core.config.values import duration_text
from threadwire.core.slack.render import Message, notice
from threadwire.core.slack.render.blocks import preview, rich_text, run
from threadwire.core.triggers.episodes import Episode
from threadwire.core.triggers.incoming import Alert
from threadwire.core.triggers.records import Digest

_HOST = re.compile(r"https?://([\w.:-]+)(?:[/?#]\S*)?", re.ASCII)


def card(alert: Alert) -> Message:
    title = f"{'🔴' if alert.fires else '✅'} {alert.title}"
    parts = [run(title, style="bold")]
    if alert.body:
        parts.append(run(cut(alert.body, limits.ALERT_CARD_UNITS), "preformatted"))
    if host := _HOST.fullmatch(alert.link):
        link = {"type": "link", "url": alert.link, "text": f"Open at {host[1]}"}
        parts.append({"type": "rich_text_section", "elements": [link]})
    return Message(text=preview(title), blocks=[rich_text(*parts)])


def note(episode: Episode) -> Message:
    often = f"{episode.repeats} times, last " if episode.repeats > 1 else ""
    again = f"again {often}at {_time(episode.fired_at)}"
    if episode.is_open:
        return notice(f"Fired {again}.")
    resolved = f"Resolved at {_time(episode.resolved_at)}"
    return notice(f"{resolved}, after firing {again}." if episode.reopened else f"{resolved}.")


def digest_line(digest: Digest) -> Message:
    total = sum(digest.counts.values())
    reasons = ", ".join(f"{reason}: {count}" if count < total else reason for reason, count in digest.counts.items())
    return notice(
        f"{counted(total, digest.noun)} not investigated in the last {duration_text(digest.window)} ({reasons})."
    )


def _time(at: float) -> str:
    """Slack shows it in each reader's own zone."""
    return f"<!date^{int(at)}^{{time}} on {{date_short}}|{datetime.fromtimestamp(at, UTC):%H:%M UTC on %Y-%m-%d}>"

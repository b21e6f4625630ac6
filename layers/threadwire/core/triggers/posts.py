"""What Threadwire itself says about alerts. An alert's own text never goes into a sentence."""

from datetime import UTC, datetime

from threadwire.core.base import limits
from threadwire.core.base.text import counted
from threadwire.core.chat import sentences
from threadwire.core.chat.buttons import Action, Button
from threadwire.core.chat.content import AlertCard, Notice, ThreadLink
from threadwire.core.config.values import duration_text
from threadwire.core.triggers.alerts import Alert
from threadwire.core.triggers.allowance import Allowance, Limit
from threadwire.core.triggers.episodes import Episode
from threadwire.core.triggers.records import Digest

HELD_BY_PAUSE = "Not investigated: this channel's agent was paused."
NOTHING_HELD = "This alert has been taken up already, or is too old for this button. Mention me in its thread instead."


def card(alert: Alert) -> AlertCard:
    return AlertCard(title=alert.title, is_firing=alert.fires, body=alert.body, link=alert.link)


def held(card: AlertCard, reason: str) -> AlertCard:
    """`card` with that sentence and Investigate or, if `reason` is empty, with neither."""
    return card.model_copy(
        update={"sentence": reason, "buttons": (Button(Action.INVESTIGATE, "alert"),) * bool(reason)}
    )


def requested(card: AlertCard, user: str) -> AlertCard:
    return card.model_copy(update={"sentence": sentences.by("Investigation requested", user), "buttons": ()})


def held_by_limit(limit: Limit, allowance: Allowance) -> str:
    return f"Not investigated: the {limit} of {allowance.in_words(limit)} was reached."


def note(episode: Episode) -> Notice:
    count = episode.refires or episode.repeats
    again = f"again {f'{count} times, last ' if count > 1 else ''}at {local_time(episode.fired_at)}"
    if not episode.is_open:
        resolved = f"Resolved at {local_time(episode.resolved_at)}"
        return Notice(sentence=f"{resolved}, after firing {again}." if episode.reopened else f"{resolved}.")
    earlier = f" It had resolved at {local_time(episode.resolved_at)}." if episode.reopened else ""
    return Notice(sentence=f"Fired {again}.{earlier}")


def refire_notice(episode: Episode, alert: ThreadLink) -> Notice:
    return Notice(sentence=f"🔴 A resolved alert fired again at {local_time(episode.fired_at)}:", links=(alert,))


def digest_notice(digest: Digest) -> Notice:
    total, window = sum(digest.counts.values()), duration_text(digest.window)
    reasons = ", ".join(f"{limit}: {count}" if count < total else limit for limit, count in digest.counts.items())
    parts = [f"{counted(total, digest.noun)} not investigated in the last {window} ({reasons})."]
    parts += [f"The {limit} is {words}." for limit, words in digest.limits.items()]
    if digest.alerts:
        parts.append(f"Open {'one of the first few' if digest.has_more else 'one'} to ask for an investigation:")
    return Notice(sentence=" ".join(parts), links=tuple(digest.alerts.values()))


def run_notice(schedule: str, instant: float, *, is_late: bool, is_manual: bool) -> Notice:
    """A schedule's name comes from the config, and has only letters, digits and dashes."""
    run = "run started by hand at" if is_manual else "scheduled run for"
    return Notice(sentence=f"🕘 *{schedule}*: {run} {local_time(instant)}.{' It started late.' if is_late else ''}")


def roughly(seconds: float) -> str:
    for unit, length in (("day", limits.DAY), ("hour", limits.HOUR)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(round(seconds / limits.MINUTE), "minute") if seconds >= limits.MINUTE else "under a minute"


def local_time(at: float) -> str:
    """Slack shows it in each reader's own zone."""
    return f"<!date^{int(at)}^{{time}} on {{date_short}}|{datetime.fromtimestamp(at, UTC):%H:%M UTC on %Y-%m-%d}>"

"""Matching a large message, the edge's work on a large webhook, and a storm on the virtual clock."""

import json
import statistics
import timeit

from tests.simulation.storm import ALERTS, storm
from tests.support import alerts
from tests.support.configs import loaded
from threadwire.core.base import limits
from threadwire.core.slack.reading import message_fields
from threadwire.core.triggers.alerts import webhook_alert
from threadwire.core.triggers.rules import Match, first_match

LINE = "pod=api-7f9c namespace=payments <https://grafana.example/d/1?a=1&amp;b=2|dashboard> error rate élevé 41%\n"
GROWTH = 15  # ten, and room for noise


def milliseconds(work):
    return 1000 * statistics.median(timeit.repeat(work, number=1, repeat=51))


def report(name, figure, target="", hit=None):
    print(f"{name:58}{figure:>10}  {target:10}{'' if hit is None else 'hit' if hit else 'MISS'}")


def matching():
    """Each of the first 49 triggers has a regex of its own, which reads the whole body and fails."""
    written = [alerts.preset(match={"body": rf"(?i)\bteam[=:] ?squad{n}\b|error \d+ in shard{n}"}) for n in range(49)]
    config = loaded(binding={"chat": {"triggers": [*written, alerts.preset("grafana")]}})
    triggers = list(enumerate(config.bindings()[0].spec.chat.triggers))
    message = alerts.alertmanager(text=LINE * (limits.MATCHED_FIELD_BYTES // len(LINE) + 1))
    assert isinstance(first_match(triggers, message_fields(message)), Match)
    taken = milliseconds(lambda: first_match(triggers, message_fields(message)))
    report("A 16 KiB message against 50 triggers", f"{taken:.2f} ms", "< 5 ms", taken < 5)


def trimming():
    small, large = (json.dumps(alerts.webhook(instances=range(count))) for count in (450, 4500))
    before, taken = (milliseconds(lambda body=body: webhook_alert(json.loads(body))) for body in (small, large))
    report(f"Trimming a webhook of {len(large) // limits.KIB} KiB", f"{taken:.0f} ms")
    report("  against one a tenth the size", f"{taken / before:.1f}x", f"≤ {GROWTH}x", taken / before <= GROWTH)


def main():
    matching()
    trimming()
    for way in ("slack", "webhook"):
        found = storm(way)
        print(f"{ALERTS:,} alerts in a minute over 200 keys, by {way} (simulated)")
        report("  investigations", found.investigations, f"= {found.allowed}", found.investigations == found.allowed)
        report("  alerts with a decision on record", found.decided, f"= {ALERTS}", found.decided == ALERTS)
        report(
            "  stopped starts in the digest", found.in_digests, f"= {found.limited}", found.in_digests == found.limited
        )
        report(
            "  a person's mention to the agent, slowest", f"{found.mention_wait:.2f} s", "< 1 s", found.mention_wait < 1
        )
        wait = found.answer_wait
        report("  a person's mention to the first words in Slack, slowest", f"{wait:.2f} s", "< 1 s", wait < 1)
        if found.cards:
            report(f"  the last of {found.cards} cards, from the first alert", f"{found.card_wait:.0f} s")


if __name__ == "__main__":
    main()

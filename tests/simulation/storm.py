"""1,000 alerts in a minute over 200 keys, with the default rate, and people's mentions in the middle of them."""

from typing import NamedTuple

from tests.simulation.alerting import AlertWorld
from tests.support import alerts
from threadwire.core.config.trigger import RateLimit

ALERTS, KEYS, SECONDS = 1000, 200, 60


class Storm(NamedTuple):
    allowed: int
    investigations: int
    decided: int  # alerts with a decision in the audit log
    limited: int
    in_digests: int
    digests: int
    cards: int
    mention_wait: float  # the longest, in virtual seconds, from the message to the agent
    answer_wait: float  # the same, to our first message in the thread
    card_wait: float  # from the first alert to the last card


def storm(way, *, fault_rate=0, seed=0):
    with AlertWorld(alerts.preset(), alerts.hook(), seed=seed) as world:
        world.chaos.rate, mentions, began = fault_rate, {}, world.clock.now
        for number in range(ALERTS):
            name, count = f"Alert{number % KEYS}", 1 + number // KEYS
            if way == "slack":
                world.bot_posts(alerts.alertmanager(name, count=count), SECONDS / ALERTS)
            else:
                world.webhook(alerts.webhook(name, instances=range(count)), SECONDS / ALERTS)
            if number % 200 == 150:
                mentions[f"question {number}"] = world.slack.mention(f"question {number}")
        world.chaos.rate = 0
        world.settle()
        world.run(RateLimit().per + 120)
        started = {run.request.words: run.started_at for run in world.agent.runs}
        # A crash in the instant of sending ends in Run again.
        sent = [
            question
            for question in mentions
            if question in started or not world.offered(mentions[question], "Run again")
        ]
        outcomes = [entry.outcome for entry in world.audit("trigger_decided")]
        return Storm(
            allowed=RateLimit().max_runs,
            investigations=sum(run.request.actor is None for run in world.agent.runs),
            decided=len(outcomes),
            limited=outcomes.count("limited"),
            in_digests=sum(int(line.split()[0]) for line in world.digests()),
            digests=len(world.digests()),
            cards=len(world.cards()),
            mention_wait=max(started[question] - float(mentions[question].ts) for question in sent),
            answer_wait=max(float(world.answers(root)[0].ts) - float(root.ts) for root in mentions.values()),
            card_wait=max((float(card.ts) - began for card in world.cards()), default=0),
        )

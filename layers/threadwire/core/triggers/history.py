"""When an alert fired before. Only ids, times and counts are stored: what was said stays in Slack.

A history belongs to one channel, so nothing that was written in one channel can reach another through it.
"""

from typing import ClassVar

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.base.records import Key, Record
from threadwire.core.base.text import counted
from threadwire.core.chat.content import Notice, ThreadLink
from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Binding
from threadwire.core.triggers.plan import Plan
from threadwire.core.triggers.posts import local_time, roughly
from threadwire.core.triggers.records import AlertState
from threadwire.core.triggers.rules import Match, short_hash


class Firing(Model):
    """An episode of an alert, with those that only followed it because a limit had held back its investigation."""

    alert: str  # the id of its `AlertState`
    episode_at: float  # when the latest of those episodes began
    thread: ThreadId
    began_at: float
    resolved_at: float | None = None
    was_investigated: bool = False

    @property
    def lasted(self) -> str:
        if self.resolved_at is None:
            return "was not seen to resolve"
        return f"lasted {roughly(self.resolved_at - self.began_at)}"


class Votes(Model):
    useful: int = 0
    not_useful: int = 0

    @property
    def verdict(self) -> str:
        """Empty while nobody has voted."""
        useful, not_useful = f"useful by {self.useful}", f"NOT useful by {self.not_useful}"
        if self.useful and self.not_useful:
            return f"voted {not_useful}, and {useful}"
        return f"voted {not_useful}" if self.not_useful else f"voted {useful}" if self.useful else ""


class AlertHistory(Record):
    kind: ClassVar[str] = "alert_history"

    id: str
    firings: list[Firing] = Field(default_factory=list)  # oldest first

    @staticmethod
    def key_of(id: str) -> Key:
        return Key("state", f"history#{id}", "history")

    def key(self) -> Key:
        return self.key_of(self.id)

    def expires_at(self) -> float:
        return self.firings[-1].began_at + limits.FIRINGS_KEPT


class Investigation(Record):
    """Of an alert's thread. It outlasts the thread's session, and once it is gone the thread is read no more."""

    kind: ClassVar[str] = "investigation"

    thread: ThreadId
    at: float
    earlier: list[Firing] = Field(default_factory=list)  # oldest first
    votes: dict[str, Votes] = Field(default_factory=dict)  # by answer

    @staticmethod
    def key_of(thread: str) -> Key:
        return Key("state", f"investigation#{thread}", "investigation")

    def key(self) -> Key:
        return self.key_of(self.thread)

    def expires_at(self) -> float:
        return self.at + limits.FIRINGS_KEPT

    def count_vote(self, answer: str, *, useful: bool, is_changed: bool) -> None:
        """A vote that `is_changed` was the other way before."""
        votes = self.votes.setdefault(answer, Votes())
        votes.useful = max(votes.useful + (1 if useful else -is_changed), 0)
        votes.not_useful = max(votes.not_useful + (-is_changed if useful else 1), 0)


def history_id(binding: Binding, match: Match, channel: str) -> str:
    """Empty for a message that nothing tells from others. Tuning a trigger's regexes does not change it."""
    trigger = match.trigger
    if trigger.type == "personMessage" or not match.series:
        return ""
    hook = trigger.token_secret_ref or trigger.signing_secret_ref
    sender = (trigger.sender_kind, trigger.from_ and trigger.from_.id, hook and hook.name)
    return f"{binding.id}/{channel}/{short_hash(repr((sender, match.series)))}"


def latest_investigated(firings: list[Firing]) -> list[Firing]:
    """Newest first."""
    return [firing for firing in reversed(firings) if firing.was_investigated][: limits.EARLIER_FINDINGS]


def how_often(firings: list[Firing]) -> str:
    times = counted(len(firings), "time") if len(firings) < limits.FIRINGS else f"at least {limits.FIRINGS} times"
    return f"{times} in the last {limits.FIRINGS_KEPT // limits.DAY} days"


def remember(plan: Plan, state: AlertState, *, goes_on: bool) -> None:
    """Bring the alert's history up to date. An episode that `goes_on` is part of the firing before it."""
    episode = state.episode
    if not (state.history and state.thread) or episode.began_at is None:
        return
    history = plan.store.get(AlertHistory, AlertHistory.key_of(state.history)) or AlertHistory(id=state.history)
    known = next((each for each in reversed(history.firings) if each.alert == state.id), None)
    if known and not (goes_on or known.episode_at == episode.began_at):
        known = None
    firing = Firing(
        alert=state.id,
        episode_at=episode.began_at,
        thread=ThreadId(state.thread),
        began_at=known.began_at if known else episode.began_at,
        resolved_at=None if episode.is_open else episode.resolved_at,
        was_investigated=state.investigated,
    )
    if firing == known:
        return
    others = [each for each in history.firings if each is not known and plan.now - each.began_at < limits.FIRINGS_KEPT]
    earlier = [each for each in others if each.began_at <= firing.began_at]
    if not (known and known.thread == firing.thread) and not _investigation(plan, firing):
        plan.save(Investigation(thread=firing.thread, at=plan.now, earlier=earlier))
    if earlier and firing.was_investigated and not (known and known.was_investigated):
        plan.post(firing.thread, _notice(plan, earlier, firing.began_at))
    history.firings = _worth_keeping(sorted([*others, firing], key=lambda each: each.began_at))
    plan.save(history)


def _investigation(plan: Plan, firing: Firing) -> Investigation | None:
    return plan.store.get(Investigation, Investigation.key_of(firing.thread))


def _worth_keeping(firings: list[Firing]) -> list[Firing]:
    """A storm of firings that a limit held back must not push out the last ones that have findings."""
    with_findings = latest_investigated(firings)
    return [each for each in firings[: -limits.FIRINGS] if each in with_findings] + firings[-limits.FIRINGS :]


def _notice(plan: Plan, earlier: list[Firing], now: float) -> Notice:
    links = []
    for firing in latest_investigated(earlier):
        if investigation := _investigation(plan, firing):
            votes = investigation.votes.values()
            total = Votes(useful=sum(each.useful for each in votes), not_useful=sum(each.not_useful for each in votes))
            label = [f"Investigation {roughly(now - firing.began_at)} earlier", total.verdict]
            links.append(ThreadLink(", ".join(filter(None, label)), firing.thread))
    last = earlier[-1]
    sentence = f"Seen before: {how_often(earlier)}. It last fired at {local_time(last.began_at)}, and {last.lasted}."
    return Notice(sentence=sentence, links=tuple(links))

"""Sharing Slack's budget, which is per method and per workspace, among all runners.

A runner takes a block of permits, and later settles it for what it really used. A reply goes live only if its
closing calls fit as well, so that interim text can never crowd out an answer.
"""

from collections import Counter
from typing import ClassVar

from pydantic import Field

from threadwire.core.base.model import Model
from threadwire.core.base.records import Key, Record
from threadwire.core.slack.methods import APPEND, DELETE, REACT, START, STOP, UNREACT, UPDATE
from threadwire.core.thread.publisher import LiveMode, Need, Permit

# Slack's guaranteed calls a minute. It allows about one chat.postMessage a second in each channel, apart from these.
TIERS = {START: 20, STOP: 20, APPEND: 100, UPDATE: 50, DELETE: 50, REACT: 50, UNREACT: 20}
WINDOW = 60
BLOCK_LIFE = 40
_MOST_APPENDS, _MOST_EDITS, _FEWEST_WRITES = 48, 20, 2
_LEFT_FOR_CLOSING = 10  # of the updates, and of the deletions
_REPLACEMENTS_A_CHANNEL = 10  # each is a further post, and a channel's posts are for whole answers first
_FEW_REACTIONS = 5  # the messages that are on their way to a runner may take as many


class Grant(Model):
    calls: dict[str, int]
    until: float  # when the last of them has left Slack's window
    channel: str = ""  # if it may replace a message there


class Budget(Record):
    kind: ClassVar[str] = "slack_budget"

    grants: dict[str, Grant] = Field(default_factory=dict)

    def key(self) -> Key:
        return Key("rates", "slack", "budget")


def settle(budget: Budget, block: str, used: Counter[str], now: float) -> None:
    channel = budget.grants[block].channel if block in budget.grants else ""
    budget.grants = {name: grant for name, grant in budget.grants.items() if grant.until > now and name != block}
    if calls := {method: count for method, count in used.items() if method in TIERS}:
        budget.grants[block] = Grant(calls=calls, until=round(now + WINDOW, 1), channel=channel)


def grant(budget: Budget, block: str, need: Need, now: float) -> Permit:
    free = _free(budget, now)
    permit, calls = _for_reply(need, free, [held for held in budget.grants.values() if held.until > now])
    permit.until = now + BLOCK_LIFE
    permit.reactions = max(0, min(need.reactions, free[REACT], free[UNREACT] - need.reactions_held))
    calls += Counter({REACT: permit.reactions, UNREACT: permit.reactions + need.reactions_held})
    if calls:
        channel = need.channel if permit.mode is LiveMode.REPLACE else ""
        budget.grants[block] = Grant(calls=dict(calls), until=round(permit.until + WINDOW, 1), channel=channel)
    return permit


def is_short_of_reactions(budget: Budget, now: float) -> bool:
    return _free(budget, now)[UNREACT] < _FEW_REACTIONS


def _free(budget: Budget, now: float) -> Counter[str]:
    free = Counter(TIERS)
    for held in budget.grants.values():
        free.subtract(held.calls if held.until > now else {})
    return free


def _for_reply(need: Need, free: Counter[str], held: list[Grant]) -> tuple[Permit, Counter[str]]:
    """The ladder: stream; else post and edit; else post the opening and later replace it; else one final post.

    An edit that makes one reply smoother could have let another show at all. So the more replies there are, the smaller
    is each one's share of the spare edits, down to none.
    """
    spare_edits = free[UPDATE] - _LEFT_FOR_CLOSING
    others = sum(UPDATE in other.calls or DELETE in other.calls for other in held)
    appends = max(0, min(_MOST_APPENDS, free[APPEND] // 2))
    edits = max(0, min(_MOST_EDITS, spare_edits // (2 + others)))
    edits = edits if edits >= _FEWEST_WRITES else 0
    can_stream = min(free[START], free[STOP], free[UPDATE]) > 0 and appends >= _FEWEST_WRITES
    if need.mode is LiveMode.FINAL:
        return Permit(), Counter()
    if need.mode is LiveMode.STREAM and (need.is_live or can_stream):
        calls = Counter({START: int(not need.is_live), STOP: 1, UPDATE: 1, APPEND: appends})
        return Permit(LiveMode.STREAM, appends), calls
    if spare_edits > 0 or (need.is_live and need.mode is LiveMode.EDIT):
        return Permit(LiveMode.EDIT, edits), Counter({UPDATE: 1 + edits})
    replacing_here = sum(other.calls.get(DELETE, 0) for other in held if other.channel == need.channel)
    if need.is_live or (free[DELETE] > _LEFT_FOR_CLOSING and replacing_here < _REPLACEMENTS_A_CHANNEL):
        return Permit(LiveMode.REPLACE), Counter({DELETE: 1})
    return Permit(), Counter()

"""Sharing Slack's budget, which is per method and per workspace, among all runners.

A runner takes a block of permits, and later settles it for what it really used. A reply goes live only if its
closing calls fit as well, so that interim text can never crowd out an answer.
"""

from collections import Counter
from typing import ClassVar

from pydantic import Field

from threadwire.core.base.model import Model
from threadwire.core.base.records import Key, Record
from threadwire.core.slack.methods import APPEND, REACT, START, STOP, UNREACT, UPDATE
from threadwire.core.thread.publisher import LiveMode, Need, Permit

# Slack's guaranteed calls a minute. It allows about one chat.postMessage a second in each channel, apart from these.
TIERS = {START: 20, STOP: 20, APPEND: 100, UPDATE: 50, REACT: 50, UNREACT: 20}
WINDOW = 60
BLOCK_LIFE = 40
_MOST_APPENDS, _MOST_EDITS, _FEWEST_WRITES = 48, 20, 2
_UPDATES_LEFT_FOR_CLOSING = 10


class Grant(Model):
    calls: dict[str, int]
    until: float  # when the last of them has left Slack's window


class Budget(Record):
    kind: ClassVar[str] = "slack_budget"

    grants: dict[str, Grant] = Field(default_factory=dict)

    def key(self) -> Key:
        return Key("rates", "slack", "budget")


def settle(budget: Budget, block: str, used: Counter[str], now: float) -> None:
    budget.grants = {name: grant for name, grant in budget.grants.items() if grant.until > now and name != block}
    if calls := {method: count for method, count in used.items() if method in TIERS}:
        budget.grants[block] = Grant(calls=calls, until=round(now + WINDOW, 1))


def grant(budget: Budget, block: str, need: Need, now: float) -> Permit:
    free = Counter(TIERS)
    for held in budget.grants.values():
        free.subtract(held.calls if held.until > now else {})
    permit, calls = _for_reply(need, free)
    permit.until = now + BLOCK_LIFE
    permit.reactions = max(0, min(need.reactions, free[REACT], free[UNREACT] - need.reactions_held))
    calls += Counter({REACT: permit.reactions, UNREACT: permit.reactions + need.reactions_held})
    if calls:
        budget.grants[block] = Grant(calls=dict(calls), until=round(permit.until + WINDOW, 1))
    return permit


def _for_reply(need: Need, free: Counter[str]) -> tuple[Permit, Counter[str]]:
    """The ladder: stream, else post and edit, else one final post. Taking half of what is free leaves some to all."""
    appends = max(0, min(_MOST_APPENDS, free[APPEND] // 2))
    edits = max(0, min(_MOST_EDITS, (free[UPDATE] - _UPDATES_LEFT_FOR_CLOSING) // 2))
    can_stream = min(free[START], free[STOP], free[UPDATE]) > 0 and appends >= _FEWEST_WRITES
    if need.mode is LiveMode.STREAM and (need.is_live or can_stream):
        calls = Counter({START: int(not need.is_live), STOP: 1, UPDATE: 1, APPEND: appends})
        return Permit(LiveMode.STREAM, appends), calls
    if need.mode is not LiveMode.FINAL and (need.is_live or edits >= _FEWEST_WRITES):
        return Permit(LiveMode.EDIT, edits), Counter({UPDATE: 1 + edits})
    return Permit(), Counter()

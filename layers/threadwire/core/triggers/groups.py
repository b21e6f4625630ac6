"""Which instances of a webhook's group are firing, when more than one sender can report that group.

A sender lists its whole group in each notification. So a new report replaces those that share an instance with it,
and leaves the others alone. That makes two replicas of one Alertmanager count once, and staging and production twice.
"""

from collections.abc import Sequence
from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.triggers.alerts import GroupReport


class FiringReport(Model):
    """What one sender last reported as firing. The ids are hashes."""

    at: float
    sender: str
    count: int
    firings: list[str]
    instances: list[str]
    is_complete: bool


class MergedGroup(NamedTuple):
    reports: list[FiringReport]
    others_firing: int = 0  # instances that only other senders have reported
    has_eased: bool = False  # fewer instances fire than before, but some still do, and none is new


def merge(known: Sequence[FiringReport], new: GroupReport, *, fires: bool, at: float, max_idle: float) -> MergedGroup:
    replaced = [old for old in known if _overlap(old, new)]
    others = [old for old in known if old not in replaced and at - old.at <= max_idle]
    others_firing = sum(old.count for old in others)
    if not fires:
        return MergedGroup(others, others_firing, has_eased=bool(others))
    own = FiringReport(
        at=at,
        sender=new["sender"],
        count=new["count"],
        firings=new["firings"][: new["count"]],
        instances=new["instances"][: new["count"]],
        is_complete=new["is_complete"],
    )
    has_eased = any(_is_smaller(own, old) for old in replaced)
    return MergedGroup([*others, own][-limits.GROUP_REPORTS :], others_firing, has_eased)


def _overlap(old: FiringReport, new: GroupReport) -> bool:
    if old.sender == new["sender"]:
        # Its own instance may have fired anew meanwhile, and a shortened list may miss the instances in common.
        is_shortened = not (old.is_complete and new["is_complete"])
        if is_shortened or not set(old.instances).isdisjoint(new["instances"]):
            return True
    return not set(old.firings).isdisjoint(new["firings"])


def _is_smaller(new: FiringReport, old: FiringReport) -> bool:
    has_new_firings = old.is_complete and not set(new.firings) <= set(old.firings)
    return new.count < old.count and not has_new_firings

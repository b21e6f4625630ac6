"""Adding up turns, people, votes, tokens and dollars."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum, auto
from typing import NamedTuple

from threadwire.core.base.audit import AuditEntry
from threadwire.core.chat.buttons import Action
from threadwire.core.spend.charges import Charge

_TurnKey = tuple[str, str]  # its thread and its correlation id


class Grouping(StrEnum):
    NAMESPACE = auto()
    BINDING = auto()
    MODEL = auto()
    DAY = auto()


class Figures(NamedTuple):
    """`None` is unknown. So `dollars` is None once any turn has an unknown cost, and `known_dollars` is the rest."""

    turns: int
    people: int
    useful: int
    not_useful: int
    input_tokens: int | None
    cached_tokens: int | None  # those of the input that came from a cache
    output_tokens: int | None
    dollars: float | None
    known_dollars: float
    unpriced_turns: int


class Spend(NamedTuple):
    rows: dict[tuple[str, ...], Figures]  # by the value of each grouping
    total: Figures


@dataclass
class _Sums:
    turns: int = 0
    people: set[str] = field(default_factory=set)
    useful: int = 0
    not_useful: int = 0
    input: int = 0
    cached: int = 0
    output: int = 0
    dollars: float = 0
    unpriced: set[_TurnKey] = field(default_factory=set)

    def figures(self) -> Figures:
        is_counted = bool(self.input or self.output or not self.unpriced)
        input, cached, output = (count if is_counted else None for count in (self.input, self.cached, self.output))
        known = round(self.dollars, 6) or math.ceil(self.dollars * 1e6) / 1e6  # the smallest cost is still not free
        return Figures(
            turns=self.turns,
            people=len(self.people),
            useful=self.useful,
            not_useful=self.not_useful,
            input_tokens=input,
            cached_tokens=cached,
            output_tokens=output,
            dollars=None if self.unpriced else known,
            known_dollars=known,
            unpriced_turns=len(self.unpriced),
        )


class _Table:
    def __init__(self, by: Sequence[Grouping]) -> None:
        self._by = by
        self.rows: defaultdict[tuple[str, ...], _Sums] = defaultdict(_Sums)
        self.total = _Sums()

    def sums_for(self, binding: str, at: float, models: Iterable[str]) -> list[_Sums]:
        """A turn that used two models is in the row of each, and once in the total."""
        values = {
            Grouping.NAMESPACE: binding.partition("/")[0],
            Grouping.BINDING: binding,
            Grouping.DAY: datetime.fromtimestamp(at, UTC).date().isoformat(),
        }
        names = {tuple(values.get(grouping, model) for grouping in self._by) for model in models}
        return [self.total, *(self.rows[name] for name in names)]


def add_up(charges: Iterable[Charge], entries: Iterable[AuditEntry], by: Sequence[Grouping]) -> Spend:
    """`entries` come oldest first. A turn counts on the day that it ended, and a person's last vote on its own day."""
    table = _Table(by)
    models_of_turn: defaultdict[_TurnKey, set[str]] = defaultdict(set)
    for charge in charges:
        models_of_turn[charge.thread, charge.correlation_id].add(charge.model)
        _add_charge(table, charge)

    answered: dict[object, tuple[str, set[str]]] = {}  # the Binding and the models of each turn, by its id
    votes: dict[tuple[str, str, str], AuditEntry] = {}
    for entry in entries:
        if entry.event == "turn_ended":
            models = models_of_turn[entry.thread, entry.correlation_id]
            answered[entry.details.get("turn")] = entry.binding, models
            _add_turn(table, entry, models)
        elif entry.event == "vote":
            votes[entry.thread, entry.person, str(entry.details.get("answer", ""))] = entry

    for (_, _, answer), vote in votes.items():
        binding, models = answered.get(answer.rpartition(".")[0], (vote.binding, set()))
        for sums in table.sums_for(binding, vote.at, models or {""}):
            sums.useful += vote.outcome == Action.USEFUL
            sums.not_useful += vote.outcome == Action.NOT_USEFUL
    return Spend({name: table.rows[name].figures() for name in sorted(table.rows)}, table.total.figures())


def _add_charge(table: _Table, charge: Charge) -> None:
    for sums in table.sums_for(charge.binding, charge.at, {charge.model}):
        sums.input += charge.usage.input
        sums.cached += charge.usage.cached
        sums.output += charge.usage.output
        if charge.dollars is None:
            sums.unpriced.add((charge.thread, charge.correlation_id))
        else:
            sums.dollars += charge.dollars


def _add_turn(table: _Table, ended: AuditEntry, models: set[str]) -> None:
    for sums in table.sums_for(ended.binding, ended.at, models or {""}):
        sums.turns += 1
        if ended.person:
            sums.people.add(ended.person)
        if not models and not ended.details.get("metered"):
            sums.unpriced.add((ended.thread, ended.id))

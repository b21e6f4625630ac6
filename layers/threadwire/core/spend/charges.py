"""The record of tokens that were used. Each is stored by a write that the turn makes anyway."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from threadwire.core.agents.measurement import Usage
from threadwire.core.agents.reported_usage import ReportedUsage
from threadwire.core.base.ids import derived_id
from threadwire.core.base.metrics import Count, Metric
from threadwire.core.base.records import Key, Record, Save, shard, sortable
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.config.price import Price
from threadwire.core.spend import prices


class Charge(Record):
    """One call to a hosted agent's model, or all that an A2A agent reported of one model in one task.

    It lies among its thread's audit entries, and is kept and erased as they are.
    """

    kind: ClassVar[str] = "charge"

    id: str
    at: float
    thread: str
    binding: str
    correlation_id: str  # of its turn
    model: str  # empty if the agent did not name it
    usage: Usage
    dollars: float | None  # None if the price is unknown

    @staticmethod
    def partition_of(binding: str) -> str:
        """Apart from the Binding's audit entries, so that its cap reads only charges."""
        return f"charges#{binding}"

    def key(self) -> Key:
        return Key("audit", self.thread, f"{sortable(self.at)}#{self.id}")

    def indexes(self) -> dict[str, tuple[str, str]]:
        at = sortable(self.at)
        return {"time": (shard(self.thread), at), "binding": (self.partition_of(self.binding), at)}

    @property
    def write(self) -> Save:
        """It can be repeated, and never makes its transaction conflict."""
        return Save(self, overwrite=True)

    def counts(self) -> list[Count]:
        """What it adds to the dashboard."""
        usage = self.usage
        tokens = [Count(Metric.MODEL_TOKENS, "input", usage.input), Count(Metric.MODEL_TOKENS, "output", usage.output)]
        if self.dollars is None:
            return [*tokens, Count(Metric.UNPRICED_TOKENS, value=usage.input + usage.output)]
        return [*tokens, Count(Metric.COST, value=self.dollars)]


class Payer(NamedTuple):
    """The turn that is charged."""

    thread: str
    binding: str
    correlation_id: str

    def for_call(self, id: str, model: LanguageModel, usage: Usage, now: float) -> Charge:
        return self._charge(id, model.name, usage, prices.of_hosted(model, usage, now), now)

    def for_task(self, id: str, reported: ReportedUsage, price: Price | None, now: float) -> Iterator[Charge]:
        for each in reported.models:
            # Each call is priced by itself, since some models cost more for a long request.
            costs = [prices.of_reported(each.model, price, usage, now) for usage in each.calls.values()]
            dollars = None if None in costs else sum(filter(None, costs))
            total = Usage(*map(sum, zip(*each.calls.values(), strict=True)))
            yield self._charge(derived_id(id, *each.model), each.model.name, total, dollars, now)
        if reported.is_cut:
            yield self.for_the_uncounted(id, now)

    def for_the_uncounted(self, id: str, now: float) -> Charge:
        """It marks the turn's cost as unknown."""
        return self._charge(derived_id(id), "", Usage(0, 0), None, now)

    def _charge(self, id: str, model: str, usage: Usage, dollars: float | None, now: float) -> Charge:
        return Charge(id=id, at=now, model=model, usage=usage, dollars=dollars, **self._asdict())

"""`limits.maxCostPerDay`: whether a Binding may start another turn today, by UTC."""

from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.records import sortable
from threadwire.core.config import Binding
from threadwire.core.spend.charges import Charge
from threadwire.usecases.base.services import Services


class _Settled(NamedTuple):
    """The sum of a day's charges before a time, after which no earlier one is expected."""

    until: str
    dollars: float


def is_reached(services: Services, binding: Binding) -> bool:
    """One query, and none for a Binding without a cap."""
    cap = binding.spec.limits.max_cost_per_day
    return cap is not None and round(_spent_today(services, binding), 9) >= cap


def _spent_today(services: Services, binding: Binding) -> float:
    """A process keeps the sum of what it has read, so that each turn reads only the latest charges."""
    now = services.runtime.now()
    midnight = now // limits.DAY * limits.DAY
    sums: dict[str, _Settled] = services.cache.get(f"spent/{midnight}", limits.DAY, dict)
    known = sums.get(binding.id, _Settled(sortable(midnight), 0))
    partition, end = Charge.partition_of(binding.id), sortable(midnight + limits.DAY)
    until = max(known.until, sortable(now - limits.CHARGES_SETTLE))
    settled, recent = known.dollars, 0.0
    for charge in services.store.listed(Charge, "audit", "binding", partition, known.until, end):
        if sortable(charge.at) < until:
            settled += charge.dollars or 0
        else:
            recent += charge.dollars or 0
    sums[binding.id] = _Settled(until, settled)
    return settled + recent

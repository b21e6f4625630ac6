"""Reading what was used and spent in a period."""

from collections.abc import Iterator, Sequence

from threadwire.core.base.ports import Store
from threadwire.core.base.records import SHARDS, sortable
from threadwire.core.spend.charges import Charge
from threadwire.core.usage.spend import Grouping, Spend, add_up
from threadwire.usecases.operations.audit_log import AuditFilter, entries


def spend(store: Store, period: AuditFilter, by: Sequence[Grouping]) -> Spend:
    return add_up(_charges(store, period), entries(store, period), by)


def _charges(store: Store, period: AuditFilter) -> Iterator[Charge]:
    start, end = (sortable(min(max(at, 0), AuditFilter.until)) for at in (period.since, period.until))
    if period.binding:
        yield from store.listed(Charge, "audit", "binding", Charge.partition_of(period.binding), start, end)
        return
    for shard in range(SHARDS):
        yield from store.listed(Charge, "audit", "time", str(shard), start, end)

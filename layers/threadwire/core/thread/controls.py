"""What changes with no deploy. It shares a partition, so that a worker learns all of it with one call."""

from typing import NamedTuple, Self

from threadwire.core.base.assumptions import Assumption, Fallback
from threadwire.core.base.ports import Store
from threadwire.core.base.records import Record
from threadwire.core.config.applied import AppliedConfig
from threadwire.core.thread.switches import Switches

_KINDS: list[type[Record]] = [Switches, AppliedConfig, Fallback]


class Controls(NamedTuple):
    paused: list[str]  # Bindings
    applied: dict[str, AppliedConfig]  # by deploy
    failed: frozenset[Assumption]

    @classmethod
    def read(cls, store: Store) -> Self:
        records = list(store.query(_KINDS, Switches().key()._replace(sk="")))
        paused = [binding for record in records if isinstance(record, Switches) for binding in record.paused]
        applied = {record.deploy: record for record in records if isinstance(record, AppliedConfig)}
        return cls(paused, applied, frozenset(record.assumption for record in records if isinstance(record, Fallback)))

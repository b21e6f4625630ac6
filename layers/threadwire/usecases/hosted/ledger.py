"""Counting each Agent's tokens toward its daily cap."""

from threadwire.core.base import limits
from threadwire.core.base.ports import Store
from threadwire.core.base.records import Conflict, Key, Save, Write, shard
from threadwire.core.hosted.spend import Spent


class Ledger:
    """It writes past the runner's fence: tokens are spent whoever holds the thread."""

    def __init__(self, store: Store, thread: str = "") -> None:
        self._store = store
        self._shard = shard(thread)
        self._seen: dict[Key, Spent] = {}

    def spent(self, agent: str, now: float) -> int:
        rows = list(self._store.query([Spent], Spent.prefix(agent, int(now // limits.DAY))))
        self._seen |= {row.key(): row for row in rows}
        return sum(row.tokens for row in rows)

    def add(self, agent: str, now: float, tokens: int, *also: Write) -> None:
        empty = Spent(agent=agent, day=int(now // limits.DAY), shard=self._shard)
        row = self._seen.get(empty.key(), empty)
        while True:  # a conflict means that another writer got through, so this ends
            try:
                self._store.commit(Save(row.model_copy(update={"tokens": row.tokens + tokens})), *also)
                return
            except Conflict as conflict:
                current = conflict.current[row.key()]
                row = current if isinstance(current, Spent) else empty

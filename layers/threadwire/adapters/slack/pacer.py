"""Taking permits from the budget of Slack calls that all runners share in the table."""

from collections import Counter
from dataclasses import dataclass, field

from threadwire.core.base.ports import Runtime, Store, Telemetry
from threadwire.core.base.records import Conflict, Save
from threadwire.core.slack import pacing
from threadwire.core.slack.pacing import Budget
from threadwire.core.thread.publisher import LiveMode, Need, Permit

_ATTEMPTS = 5
_VIEW_LIFE = 5  # a budget that was full this recently is taken to be full still, so a storm has no hot key


@dataclass
class SharedBudget:
    """The budget as this process last saw it. A write that finds it stale learns the current one."""

    store: Store
    telemetry: Telemetry
    seen: Budget = field(default_factory=Budget)
    seen_at: float = 0


class Pacer:
    """One runner's share."""

    def __init__(self, shared: SharedBudget, runtime: Runtime) -> None:
        self._shared = shared
        self._runtime = runtime
        self._block = ""
        self._used: Counter[str] = Counter()
        self.permit = Permit()

    def spend(self, method: str) -> None:
        self._used[method] += 1

    def renew(self, need: Need) -> None:
        """Settle the block in hand and take the next, in one write. A failure costs live text, and nothing else."""
        try:
            self.permit = self._exchange(need)
        except Exception as error:
            self._shared.telemetry.log("budget_unavailable", error=error)
            self.permit = self._unrenewed(need)

    def settle(self) -> None:
        if self._block or self._used.keys() & pacing.TIERS:
            self.renew(Need())

    def is_short_of_reactions(self) -> bool:
        self._saw(self._shared.store.get(Budget, Budget().key()))
        return pacing.is_short_of_reactions(self._shared.seen, self._runtime.now())

    def _exchange(self, need: Need) -> Permit:
        shared = self._shared
        block = self._runtime.new_id()[:8]
        for attempt in range(_ATTEMPTS):
            now, budget = self._runtime.now(), shared.seen.model_copy(deep=True)
            used = self._used.copy()  # a reaction may be counted from another thread meanwhile
            pacing.settle(budget, self._block or f"{block}.", used, now)
            permit = pacing.grant(budget, block, need, now)
            is_news = self._block or budget.grants.keys() - shared.seen.grants.keys()
            if not is_news and now - shared.seen_at < _VIEW_LIFE:
                return permit
            try:
                if is_news:
                    shared.store.commit(Save(budget))
                    self._block = block if block in budget.grants else ""
                    self._used -= used
                    self._saw(budget)
                    return permit
                self._saw(shared.store.get(Budget, budget.key()))
            except Conflict as conflict:
                self._saw(conflict.current[budget.key()])
                self._runtime.sleep(attempt * int(block[attempt], 16) * 0.002)
        return self._unrenewed(need)

    def _unrenewed(self, need: Need) -> Permit:
        """An opening that shows has only a deletion reserved, so it may not be closed by an edit."""
        return Permit(LiveMode.REPLACE if need.mode is LiveMode.REPLACE else LiveMode.FINAL)

    def _saw(self, budget: object) -> None:
        self._shared.seen = budget if isinstance(budget, Budget) else Budget()
        self._shared.seen_at = self._runtime.now()

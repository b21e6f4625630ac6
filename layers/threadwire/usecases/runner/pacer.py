"""One runner's share of Slack's budget."""

from collections import Counter

from threadwire.core.base.records import Conflict, Save
from threadwire.core.slack import pacing
from threadwire.core.slack.pacing import Budget, Need, Permit
from threadwire.usecases.base.services import Services

_ATTEMPTS = 5
_VIEW_LIFE = 5  # a budget that was full this recently is taken to be full still, so a storm has no hot key


class Pacer:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._block = ""
        self._used: Counter[str] = Counter()
        self.permit = Permit()

    def spend(self, method: str) -> None:
        self._used[method] += 1

    def renew(self, need: Need) -> Permit:
        """Settle the block in hand and take the next, in one write. A failure costs live text, and nothing else."""
        try:
            self.permit = self._exchange(need)
        except Exception as error:
            self._services.telemetry.log("budget_unavailable", error=error)
            self.permit = Permit()
        return self.permit

    def settle(self) -> None:
        if self._block or self._used.keys() & pacing.TIERS:
            self.renew(Need())

    def _exchange(self, need: Need) -> Permit:
        services = self._services
        block = services.runtime.new_id()[:8]
        for attempt in range(_ATTEMPTS):
            now, budget = services.runtime.now(), services.budget.model_copy(deep=True)
            pacing.settle(budget, self._block or f"{block}.", self._used, now)
            permit = pacing.grant(budget, block, need, now)
            is_news = self._block or budget.grants.keys() - services.budget.grants.keys()
            if not is_news and now - services.budget_seen_at < _VIEW_LIFE:
                return permit
            try:
                if is_news:
                    services.store.commit(Save(budget))
                    self._block, self._used = block if block in budget.grants else "", Counter()
                    self._saw(budget)
                    return permit
                self._saw(services.store.get(Budget, budget.key()))
            except Conflict as conflict:
                self._saw(conflict.current[budget.key()])
                services.runtime.sleep(attempt * int(block[attempt], 16) * 0.002)
        return Permit()

    def _saw(self, budget: object) -> None:
        self._services.budget = budget if isinstance(budget, Budget) else Budget()
        self._services.budget_seen_at = self._services.runtime.now()

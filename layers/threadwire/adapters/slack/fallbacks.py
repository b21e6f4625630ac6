"""Keeping note of where Slack did not do as assumed, for `threadwire doctor`."""

from threadwire.core.base import limits
from threadwire.core.base.assumptions import Assumption, Fallback
from threadwire.core.base.cache import Cache
from threadwire.core.base.ports import Runtime, Store, Telemetry
from threadwire.core.base.records import Save

_NOTE_AGAIN_AFTER = 5 * limits.MINUTE


class Fallbacks:
    def __init__(self, store: Store, runtime: Runtime, telemetry: Telemetry) -> None:
        self._store = store
        self._runtime = runtime
        self._telemetry = telemetry
        self._noted = Cache(runtime)

    def note(self, assumption: Assumption, code: str) -> None:
        """It never raises: the work that fell back matters more than the note."""
        fallback = Fallback(assumption=assumption, code=code, at=self._runtime.now())
        try:
            self._noted.get(assumption, _NOTE_AGAIN_AFTER, lambda: self._store.commit(Save(fallback, overwrite=True)))
        except Exception as error:
            self._telemetry.log("fallback_not_noted", error=error, assumption=assumption)

    def has_failed(self, assumption: Assumption) -> bool:
        return self._store.get(Fallback, Fallback.key_of(assumption)) is not None

"""An episode is one alert from its first fire until it has been resolved for good. It has one thread.

Times are the sender's. The alert is open if its newest fire is after its newest resolve, whichever came first.
"""

from enum import StrEnum

from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.config.trigger import TriggerThread


class Decision(StrEnum):
    STARTED = "started"
    REPEAT = "repeat"
    EASED = "eased"  # some of its instances resolved, and others still fire
    CLOSED = "closed"
    CLOSE_UNKNOWN = "close_unknown"
    LIMITED = "limited"
    REQUESTED = "requested"  # a person asked for what a limit or a pause had held back
    DUPLICATE = "duplicate"
    UNMATCHED = "unmatched"
    PAUSED = "paused"
    ABANDONED = "abandoned"


class Episode(Model):
    began_at: float | None = None  # None while all that is known is a resolve
    fired_at: float = 0
    resolved_at: float = 0
    closed_at: float = 0  # of the latest resolve that found it open
    repeats: int = 0
    reopened: bool = False
    refires: int = 0  # the repeats since it was first reopened
    # The first repeat and the first resolve each get a note. From then on the later of the two is rewritten.
    notes: int = 0
    noted_open: bool = True

    @property
    def is_open(self) -> bool:
        return self.began_at is not None and self.fired_at > self.resolved_at

    def decide(self, fires: bool, at: float, thread: TriggerThread) -> Decision:
        """What a message means, limits aside."""
        if not fires:
            return Decision.CLOSED if self.is_open and at >= self.fired_at else Decision.CLOSE_UNKNOWN
        if self.began_at is None:
            return Decision.STARTED
        was_open = self.is_open or at < self.closed_at
        over = at - self.fired_at > thread.max_idle if was_open else at - self.began_at >= thread.cooldown
        return Decision.STARTED if over else Decision.REPEAT

    def after(self, decision: Decision, at: float) -> Episode:
        match decision:
            case Decision.STARTED:
                return Episode(began_at=at, fired_at=at, resolved_at=self.resolved_at if self.resolved_at > at else 0)
            case Decision.REPEAT:
                reopened = self.reopened or (not self.is_open and at > self.resolved_at)
                changes = {"fired_at": max(self.fired_at, at), "repeats": self.repeats + 1, "reopened": reopened}
                return self.model_copy(update=changes | {"refires": self.refires + reopened})
            case Decision.CLOSED:
                return self.model_copy(update={"resolved_at": at, "closed_at": at})
            case Decision.CLOSE_UNKNOWN:
                return self.model_copy(update={"resolved_at": max(self.resolved_at, at)})
        return self

    def noted(self) -> Episode:
        """With `notes` as the number of the note that should now tell the state, or 0 if there is nothing to say."""
        if self.is_open and not self.repeats:
            return self
        notes = 1 if not self.notes else 2 if self.noted_open != self.is_open else self.notes
        return self.model_copy(update={"notes": notes, "noted_open": self.is_open})

    def kept_for(self, thread: TriggerThread) -> float:
        # An open one outlasts its idle time, for the senders that say nothing between the fire and the resolve.
        if self.is_open:
            return limits.ALERT_KEPT
        return limits.EARLY_RESOLVE_KEPT + (0 if self.began_at is None else thread.cooldown)

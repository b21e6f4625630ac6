"""A follow-up is a turn that a person or a hosted agent has put off until later.

It waits in an item of the `due` index, so no function waits for it. When it is due, a message in the thread says so,
and that message gets the turn, as a person's would. Until that turn is queued, the follow-up can still be ended.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import ClassVar, Self
from zoneinfo import ZoneInfo

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.model import Model
from threadwire.core.base.records import Key, Record, thread_partition
from threadwire.core.base.redact import redact
from threadwire.core.base.text import counted, size
from threadwire.core.chat import sentences
from threadwire.core.chat.buttons import Action, Button
from threadwire.core.chat.content import Notice
from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Binding
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask
from threadwire.core.triggers.later import Later, Refused
from threadwire.core.triggers.plan import Plan
from threadwire.core.triggers.posts import local_time
from threadwire.core.triggers.prompt import follow_up_prompt

ACTIONS = (Action.CANCEL, Action.ASK_NOW, Action.CHOOSE_TIME)


class End(StrEnum):
    """Why a follow-up got no turn, as the audit log has it."""

    CANCELLED = "cancelled"
    STOPPED = "stopped"
    WITHDRAWN = "withdrawn"
    NO_TIME_CHOSEN = "no_time_chosen"
    PAUSED = "binding_paused"
    NO_BINDING = "no_binding"
    NOT_ALLOWED = "not_allowed"
    FAILED = "failed"


_REASONS = {
    End.WITHDRAWN: "its message was withdrawn",
    End.NO_TIME_CHOSEN: "no time was chosen",
    End.PAUSED: "an operator paused the agent after it was set",
    End.NO_BINDING: "its agent no longer serves this channel",
    End.NOT_ALLOWED: "the person who asked can no longer use the agent here",
    End.FAILED: "it could not be started",
}


class FollowUp(Model):
    id: str
    ask: Ask  # a person's whole message; or an agent's note, with the `ts` of the message that it was answering
    question: str
    times: list[float]  # more than one until someone has chosen
    zone: str = "UTC"
    is_early: bool = False  # someone pressed Ask now
    announced_at: float | None = None

    @property
    def is_agents(self) -> bool:
        return self.ask.source != "person"

    @property
    def quote(self) -> str:
        """An agent may have copied a secret from a tool's result."""
        return redact(self.question) if self.is_agents else self.question

    @property
    def due(self) -> float:
        return self.announced_at + limits.POST_KEPT + limits.DAY if self.announced_at else self.times[-1]


class FollowUps(Record):
    """Those of one thread. It is written only together with the thread's head."""

    kind: ClassVar[str] = "follow_ups"

    thread: ThreadId
    waiting: list[FollowUp] = Field(default_factory=list)
    unattended: int = 0  # how many the agent has set since a person's turn last set one
    attended_turn: str = ""  # that turn

    @staticmethod
    def key_of(thread: str) -> Key:
        return Key("state", thread_partition(thread), "follow_ups")

    def key(self) -> Key:
        return self.key_of(self.thread)

    def indexes(self) -> dict[str, tuple[str, str]]:
        return self.timed("due", min((each.due for each in self.waiting), default=None))


@dataclass
class Agenda:
    """Changes a thread's follow-ups, and adds to `plan` whatever must be stored or posted."""

    plan: Plan
    stored: FollowUps

    @classmethod
    def read(cls, plan: Plan, thread: ThreadId) -> Self:
        plan.peek(thread)  # first, so that the plan fails if anything happens to the thread from here on
        return cls(plan, plan.store.get(FollowUps, FollowUps.key_of(thread)) or FollowUps(thread=thread))

    def those(self, test: Callable[[FollowUp], bool]) -> list[FollowUp]:
        return list(filter(test, self.stored.waiting))

    def find(self, id: str) -> FollowUp | None:
        return next(iter(self.those(lambda each: each.id == id)), None)

    def add(self, id: str, ask: Ask, later: Later) -> FollowUp:
        """Raises `Refused`."""
        if len(self.stored.waiting) >= limits.FOLLOW_UPS:
            raise Refused(f"This thread has {counted(limits.FOLLOW_UPS, 'follow-up')} waiting. Cancel one first.")
        _check_size(ask)
        follow_up = FollowUp(id=id, ask=ask, **later._asdict())
        self.stored.waiting.append(follow_up)
        self._show_waiting(follow_up)
        self._audit(follow_up, "follow_up_set", "by_agent" if follow_up.is_agents else "by_person", ask.author)
        return follow_up

    def count_agents(self, turn: str, *, is_attended: bool) -> None:
        """So that an agent cannot keep itself running. Raises `Refused`."""
        stored = self.stored
        if is_attended and stored.attended_turn != turn:
            stored.unattended, stored.attended_turn = 0, turn
        if stored.unattended >= limits.FOLLOW_UPS_UNATTENDED:
            raise Refused(f"You have set {stored.unattended} in a row. Say that a person must ask for more.")
        stored.unattended += 1

    def rewrite(self, follow_up: FollowUp, ask: Ask, later: Later | None) -> None:
        """After an edit of its message. Without a time, that is meant for now. Raises `Refused`."""
        _check_size(ask)
        was_chosen = later and len(follow_up.times) == 1 and follow_up.times[0] in later.times
        follow_up.ask, follow_up.question = ask, later.question if later else ask.text
        if later and not was_chosen:
            follow_up.times, follow_up.zone = later.times, later.zone
        if follow_up.announced_at:
            self._save()
        else:
            self._wait_or_announce(follow_up, is_now=not later)

    def press(self, follow_up: FollowUp, action: Action, choice: str, user: str) -> bool:
        """False if the button is no longer open."""
        if action is Action.CANCEL:
            self.end(follow_up, End.CANCELLED, user)
            return True
        chosen = [at for at in follow_up.times if str(int(at)) == choice]
        if follow_up.announced_at or (action is Action.CHOOSE_TIME and not chosen):
            return False
        follow_up.times, follow_up.is_early = chosen or [self.plan.now], not chosen
        self._wait_or_announce(follow_up, is_now=not chosen)
        self._audit(follow_up, "follow_up_moved", action, user)
        return True

    def come_due(self, follow_up: FollowUp) -> None:
        if follow_up.announced_at:
            self.end(follow_up, End.FAILED)
        elif len(follow_up.times) > 1:
            self.end(follow_up, End.NO_TIME_CHOSEN)
        else:
            self._announce(follow_up)

    def start(self, follow_up: FollowUp, binding: Binding, ts: str) -> None:
        """`ts` is that of the message which announced it."""
        plan, asked = self.plan, follow_up.ask
        words = asked.text if follow_up.is_early else follow_up.question
        text = follow_up_prompt(words, plan.now - asked.at, is_agents=follow_up.is_agents, is_early=follow_up.is_early)
        now = {"ts": ts, "at": plan.now, "correlation_id": plan.correlation_id, "text": text}
        plan.start(binding, asked.model_copy(update=now | {"opens": False, "is_follow_up": True}))
        self._remove(follow_up)
        self._audit(follow_up, "follow_up_ended", "started", asked.author, message=ts)

    def end(self, follow_up: FollowUp, why: End, user: str = "") -> None:
        """It gets no turn. `user` is whoever ended it."""
        self._remove(follow_up)
        self._audit(follow_up, "follow_up_ended", why, user)
        sentence = sentences.by("Follow-up cancelled", user) if user else f"Follow-up cancelled: {_REASONS[why]}."
        self._post(Notice(sentence=sentence), follow_up.id)
        if not user and why is not End.WITHDRAWN and follow_up.ask.author:  # they wait, and an edit notifies nobody
            self._post(Notice(sentence=f"Your follow-up was not run: {_REASONS[why]}.", users=(follow_up.ask.author,)))

    def tell_refusal(self, refusal: Refused) -> None:
        self._post(Notice(sentence=f"No follow-up was set, and the agent was not asked. {refusal}"))

    def _wait_or_announce(self, follow_up: FollowUp, *, is_now: bool) -> None:
        if is_now or (len(follow_up.times) == 1 and follow_up.due <= self.plan.now):
            self._announce(follow_up)
        else:
            self._show_waiting(follow_up)

    def _show_waiting(self, follow_up: FollowUp) -> None:
        buttons: tuple[Button, ...] = (Button(Action.ASK_NOW, follow_up.id), Button(Action.CANCEL, follow_up.id))
        if len(follow_up.times) > 1:
            sentence, buttons = f"⏰ Which time do you mean, in {follow_up.zone}?", (*_choices(follow_up), *buttons)
        elif follow_up.is_agents:
            sentence = f"⏰ The agent will check again at {local_time(follow_up.due)}."
        else:
            sentence = f"⏰ Follow-up set for {local_time(follow_up.due)}."
        quote = follow_up.quote if follow_up.is_agents else ""
        self._post(Notice(sentence=sentence, quote=quote, buttons=buttons), follow_up.id)
        self.plan.head(self.stored.thread).keep_for(follow_up.due - self.plan.now + limits.DAY, self.plan.now)
        self._save()

    def _announce(self, follow_up: FollowUp) -> None:
        follow_up.announced_at = self.plan.now
        who = "The agent is checking again" if follow_up.is_agents else "Following up"
        whom = f" for {sentences.person(follow_up.ask.author)}" if follow_up.ask.author else ""
        post = self._post(Notice(sentence=f"⏰ {who}{whom}:", quote=follow_up.quote))
        post.announce = {"follow_up": follow_up.id, "thread": self.stored.thread}
        self._post(Notice(sentence=f"⏰ This follow-up came due at {local_time(self.plan.now)}."), follow_up.id)
        self._save()

    def _post(self, notice: Notice, about: str = "") -> Post:
        """All that is `about` one follow-up is one message."""
        return self.plan.post(self.stored.thread, notice, f"follow-up.{about}" if about else "")

    def _remove(self, follow_up: FollowUp) -> None:
        self.stored.waiting.remove(follow_up)
        self._save()

    def _save(self) -> None:
        self.plan.head(self.stored.thread)
        self.plan.save(self.stored)

    def _audit(self, follow_up: FollowUp, event: str, outcome: str, person: str, **details: str) -> None:
        entry = AuditEntry(
            at=self.plan.now,
            event=event,
            thread=self.stored.thread,
            binding=follow_up.ask.binding,
            person=person,
            outcome=outcome,
            correlation_id=self.plan.correlation_id,
            details={"follow_up": follow_up.id, **details},
        )
        self.plan.save(entry)


def _check_size(ask: Ask) -> None:
    if size(ask.text) > limits.FOLLOW_UP_BYTES:
        raise Refused(f"A follow-up can hold {limits.FOLLOW_UP_BYTES // limits.KIB} KiB of text. Shorten it.")


def _choices(follow_up: FollowUp) -> list[Button]:
    zone = ZoneInfo(follow_up.zone)
    return [
        Button(Action.CHOOSE_TIME, f"{follow_up.id}/{int(at)}", f"{datetime.fromtimestamp(at, zone):%a %d %b %H:%M %Z}")
        for at in follow_up.times
    ]

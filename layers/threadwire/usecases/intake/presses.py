"""A press of a button: check who pressed, then hand it to the thread, whose runner takes the first and no other."""

from dataclasses import dataclass

from threadwire.core.base import limits
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.edge import QueuedEvent
from threadwire.core.base.records import Conflict, Delete, Save
from threadwire.core.chat import accounts, sentences
from threadwire.core.chat.buttons import Action, Press
from threadwire.core.chat.content import Notice
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.outcomes import PressRefusal
from threadwire.core.config import Binding
from threadwire.core.thread.addressing import default_of, of_turn
from threadwire.core.thread.claims import Claim
from threadwire.core.thread.head import Head
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Rerun, Signal
from threadwire.core.triggers import follow_ups
from threadwire.usecases import triggers
from threadwire.usecases.base.channels import bindings_of
from threadwire.usecases.base.inbox import Change, change_thread, read_head, wake_again
from threadwire.usecases.base.permissions import refuses_action
from threadwire.usecases.base.services import Services
from threadwire.usecases.linking.personal import acts_as_person

_RERUNS = {Action.RUN_AGAIN: "Run again", Action.START_FRESH: "Started fresh"}


def take_press(services: Services, press: Press, at: float, correlation_id: str) -> None:
    pressing = _Pressing(services, press, read_head(services, press.thread), at, correlation_id)
    try:
        pressing.take()
    except Conflict as conflict:
        if not Claim.caused(conflict):
            raise
        wake_again(services, read_head(services, press.thread))
        pressing.finish()


def take_sign_in(services: Services, event: QueuedEvent) -> None:
    """A person has linked an account for which this thread asked. To hear that twice does no harm."""
    thread, user = event.payload["thread"], event.payload["user"]

    def decide(head: Head) -> Change | None:
        signal = Signal(thread=thread, at=event.at, id=services.runtime.new_id(), action=Action.SUBMIT, user=user)
        return Change([signal]) if head.rows else None

    change_thread(services, read_head(services, thread), decide)


@dataclass
class _Pressing:
    services: Services
    press: Press
    head: Head
    at: float
    correlation_id: str
    is_stop: bool = False  # by someone who may

    def take(self) -> None:
        action, binding = self.press.action, self._binding()
        if binding is None or (self.head.opened_by is None and action is not Action.INVESTIGATE):
            self._refuse(PressRefusal.STALE)
        elif refusal := self._refusal(binding):
            self._consent_or_refuse(binding, refusal)
        elif action in (Action.USEFUL, Action.NOT_USEFUL):
            triggers.take_vote(self.services, self.press, self.head, binding, self.at)
        elif action is Action.INVESTIGATE:
            triggers.take_investigate(self.services, self.head.thread, self.press.user, binding, self.correlation_id)
        elif action in follow_ups.ACTIONS:
            triggers.take_follow_up_press(self.services, self.press, self.correlation_id)
        elif action in _RERUNS:
            self._rerun(binding)
        else:
            self.is_stop = action is Action.STOP
            self._signal(binding)
            self.finish()

    def finish(self) -> None:
        """What follows the press's transaction. A duplicate does it too, since its first copy may have died before."""
        if self.is_stop:
            press = self.press
            triggers.stop_follow_ups(self.services, press.thread, press.user, press.action_ts, self.correlation_id)

    def _binding(self) -> Binding | None:
        bindings = bindings_of(self.services, self.press.channel)
        if self.press.action in (Action.INVESTIGATE, *follow_ups.ACTIONS):  # these belong to no turn
            return next((binding for binding in bindings if binding.id == self.head.binding), default_of(bindings))
        return of_turn(bindings, self.head, self.press.ref)

    def _refusal(self, binding: Binding) -> PressRefusal | None:
        services, press = self.services, self.press
        if press.action in (*_RERUNS, Action.INVESTIGATE) and services.is_paused(binding):
            return PressRefusal.BINDING_PAUSED
        is_verdict = press.action in (Action.APPROVE, Action.DENY)
        decides = is_verdict or (press.action is Action.SUBMIT and self.head.asks_approver)
        try:
            return refuses_action(services.chat, services.runtime, binding, press.user, press.channel, decides=decides)
        except ChatError as error:
            if error.passes_by_itself and services.runtime.now() - self.at < limits.PRESS_RETRY_TIME:
                raise
            services.telemetry.log("press_unchecked", error=error, thread=self.head.thread)
            return PressRefusal.CHECK_FAILED

    def _consent_or_refuse(self, binding: Binding, refusal: PressRefusal) -> None:
        """Someone who is no approver still has a say on a tool that acts as them."""
        is_verdict = self.press.action in (Action.APPROVE, Action.DENY)
        if is_verdict and self.press.user == self.head.only_by and refusal is PressRefusal.NOT_AN_APPROVER:
            self._signal(binding, is_approver=False)
        else:
            self._refuse(refusal)

    def _signal(self, binding: Binding, *, is_approver: bool = True) -> None:
        press = self.press
        signal = Signal(
            thread=self.head.thread,
            at=self.at,
            correlation_id=self.correlation_id,
            id=f"{press.action_ts}/{press.user}",
            action=press.action,
            user=press.user,
            ref=press.ref,
            ts="" if press.ref else press.action_ts,  # the chat's own Stop names no turn, so it works as the word does
            is_approver=is_approver,
            inputs=press.model_dump_json() if press.action is Action.SUBMIT else "",
        )
        self._hand_over(binding, Change([signal], [self._claim()]))

    def _rerun(self, binding: Binding) -> None:
        press, thread = self.press, self.head.thread
        rerun = self.services.store.get(Rerun, Rerun.key_of(thread, press.ref))
        if rerun is None:
            self._refuse(PressRefusal.STALE)
            return
        if rerun.ask.principal.person not in ("", press.user) and acts_as_person(self.services.config, binding):
            self._refuse(PressRefusal.NOT_THEIR_TURN, accounts.only_for(rerun.ask.author))
            return
        now = {"at": self.at, "correlation_id": self.correlation_id}
        asks = [ask.model_copy(update=now) for ask in [*rerun.earlier, rerun.ask]]
        post = Post(thread=thread, id=f"{press.ref}.pressed", at=self.at, correlation_id=self.correlation_id)
        post.content, post.note = Notice(sentence=sentences.by(_RERUNS[press.action], press.user)), press.ref
        self._hand_over(
            binding, Change([*asks, post], [self._claim(), Delete(rerun), self._audit("run_again", "queued")])
        )

    def _hand_over(self, binding: Binding, change: Change) -> None:
        def decide(head: Head) -> Change:
            head.touch(binding.spec.session.thread_ttl, self.at)
            return change

        change_thread(self.services, self.head, decide)

    def _refuse(self, refusal: PressRefusal, sentence: str = "") -> None:
        self.services.store.commit(self._claim(), self._audit("press_refused", refusal))
        self.services.chat.whisper(self.head.thread, self.press.user, sentence or sentences.PRESS_REFUSALS[refusal])

    def _claim(self) -> Save:
        press = self.press
        return Save(Claim(name=f"{press.channel}/{press.message_ts}/{press.user}/{press.action_ts}", at=self.at))

    def _audit(self, event: str, outcome: str) -> Save:
        entry = AuditEntry(
            at=self.at,
            event=event,
            thread=self.head.thread,
            binding=binding.id if (binding := self._binding()) else self.head.binding,
            person=self.press.user,
            outcome=outcome,
            correlation_id=self.correlation_id,
            details={"action": self.press.action.value},
        )
        return Save(entry)

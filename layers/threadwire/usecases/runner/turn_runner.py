"""The runner of `turns`: one loop that feeds the machine its events and carries out its effects."""

from dataclasses import replace

from threadwire.core.agents.messages import Named, Noticed
from threadwire.core.agents.port import Agent, Conversation
from threadwire.core.base import limits
from threadwire.core.base.metrics import Count
from threadwire.core.config import Binding
from threadwire.core.thread.slots import Claimant
from threadwire.core.turn import faults, machine, resting, timers
from threadwire.core.turn.events import CallKind, Effect, Event, HangUp, HeldBack, Start, Tick, Whisper
from threadwire.core.turn.state import Route
from threadwire.core.turn.timers import TimerKind
from threadwire.core.turn.transitions import Phase
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.calls import AgentCall, CallEvent
from threadwire.usecases.runner.display import Display
from threadwire.usecases.runner.held_thread import HeldThread, earliest
from threadwire.usecases.runner.loading import resume_output, route_of
from threadwire.usecases.runner.slots import Slot

_SHORT_WAIT = 3  # a post's longer wait is left to `outbox`, and an urgent runner's to `turns`
_LAST_MOMENT = 0.7  # before the deadline
_DECISION_HEAD_START = 0.15  # over the edit that closes its prompt
_EVENTS_A_STEP = 200
_UNREPEATABLE = (CallKind.SEND, CallKind.ANSWER)


class TurnRunner:
    def __init__(self, services: Services, held: HeldThread, slot: Slot | None) -> None:
        """The runner of an urgent wake-up has no `slot`."""
        self._services = services
        self._held = held
        self._slot = slot
        self._state = held.state
        self._display = Display(services, held.state, held.guard)
        self._call: AgentCall | None = None
        self._kept: tuple[Binding, Conversation, Agent] | None = None
        self._afterwards: list[Whisper | Count] = []
        resume_output(held.state)
        if held.lease.is_take_over:
            faults.taken_over(held.state)
        held.state.find_route = self._find_route

    def run(self) -> None:
        try:
            while True:
                if (until := self._step()) is not None:
                    self._listen(until)
                elif self._let_go():
                    return
        finally:
            if self._call:
                self._call.close()
            self._display.close()

    def _step(self) -> float | None:
        """Do what is due. It returns until when to listen for events, or None if the thread should be let go."""
        held, state = self._held, self._state
        held.catch_up()
        self._mind_slot()
        self._feed(Tick(), state.now)
        if state.call is CallKind.PREPARE and not held.lease.is_held and not state.leaving:
            return state.now + 1  # nothing has happened yet, so the lease is taken together with the first attempt
        self._tell()
        if state.leaving:
            return state.now + 0.1 if self._must_hear_back() else None
        if state.call is CallKind.CHECK and state.now < state.called_at + _DECISION_HEAD_START:
            return state.called_at + _DECISION_HEAD_START
        if self._display.show_live():
            return state.now
        post_time, turn_time = self._display.next_time(), None if state.call else self._turn_time()
        if not state.call and turn_time is None and (post_time is None or post_time > state.now + _SHORT_WAIT):
            return None
        held.flush()
        return earliest(post_time, turn_time, self._display.live_time(), state.now + 1, held.leaves_at)

    def _turn_time(self) -> float | None:
        """When the turn next has something to do, if that is soon enough for this runner to wait."""
        timer, now = timers.next_timer(self._state), self._state.now
        if timer is None:
            return None
        if self._slot is None:
            return timer.at if timer.is_worth_a_runner(now) and timer.at <= now + _SHORT_WAIT else None
        can_get_slot = timer.kind is TimerKind.FREE_SLOT and not self._slot.was_refused
        return timer.at if can_get_slot or timer.is_worth_a_runner(now) else None

    def _let_go(self) -> bool:
        """False if new work has arrived, which is then this runner's to do."""
        state, slot = self._state, self._slot
        self._carry_out([HangUp()])
        state.call = None
        if reply := state.open_reply:
            reply.output = state.output
            state.save(reply)
            state.save(state.session)
        is_handed_over = state.leaving and timers.wants_slot(state) and state.session.turn is not None
        if slot and not is_handed_over:  # the successor of a running turn keeps its slot
            slot.give_back()
        if self._held.let_go(self._display.next_time(), is_in_line=bool(slot and slot.was_refused)):
            return True
        state.has_slot = False
        resume_output(state)
        return False

    def _listen(self, until: float) -> None:
        """Take in what the agent has said, waiting for it if there is nothing yet."""
        runtime = self._services.runtime
        timeout = until - runtime.now()
        for _ in range(_EVENTS_A_STEP):
            heard = self._held.mailbox.get(timeout)
            if not isinstance(heard, CallEvent):
                break
            if heard.call is self._call:
                if isinstance(heard.event, Named):
                    self._state.turn.runs_unwatched = self._agent().runs_unwatched
                self._feed(heard.event, runtime.now())
            if isinstance(heard.event, Noticed):  # no later runner could find out that it has to say this
                self._held.guard()
            if heard.receipt:
                heard.receipt.put(True)
            timeout = 0

    def _feed(self, event: Event, now: float) -> None:
        self._carry_out(machine.step(self._state, event, now))

    def _carry_out(self, effects: list[Effect]) -> None:
        for effect in effects:
            if isinstance(effect, Start):
                self._start(effect)
            elif not isinstance(effect, HangUp):
                self._afterwards.append(effect)
            elif call := self._call:
                self._call = None
                call.close()
                call.join(_LAST_MOMENT / 2)  # a hosted agent runs in this process, and may have a last write to make

    def _start(self, start: Start) -> None:
        state = self._state
        self._services.telemetry.correlate(state.turn.correlation_id)
        if start.call is not CallKind.PREPARE:
            self._display.plan()
            self._held.guard()
        if start.call in _UNREPEATABLE and self._held.lease.has_new_signals:
            self._feed(HeldBack(), state.now)
        else:
            self._call = AgentCall(self._services, self._held.mailbox, self._agent(), state, start)

    def _tell(self) -> None:
        """Whispers and counts, once what they tell of is stored."""
        if self._afterwards:
            self._held.guard()
        while self._afterwards:
            match self._afterwards.pop(0):
                case Whisper(user, sentence, link):
                    self._services.chat.whisper(self._state.head.thread, user, sentence, link=link)
                case Count() as count:
                    self._services.telemetry.count(count.metric, count.value, count.dimensions)

    def _must_hear_back(self) -> bool:
        """A request whose outcome is still unknown would cost the successor a lookup, or the person a press."""
        state = self._state
        is_unknown = state.call in _UNREPEATABLE and state.turn.phase is not Phase.RUNNING
        return is_unknown and state.now < self._held.message.deadline - 2 * _LAST_MOMENT

    def _mind_slot(self) -> None:
        state, slot = self._state, self._slot
        if slot is None:
            return
        if timers.wants_slot(state) and not state.leaving:
            turn = state.session.turn
            first = turn or state.queued[0]
            claimant = Claimant(first.binding or state.head.binding, first.source == "alert")
            state.has_slot = slot.take(claimant)
        slot.keep()
        quiet = resting.quiet_for(state)
        state.runners_are_short = quiet is not None and quiet >= limits.QUIET_AFTER_WHEN_BUSY and slot.are_short()

    def _find_route(self, binding_id: str, handle: str) -> Route | None:
        """Asked when a turn begins, so that each turn has the latest config, and has it throughout."""
        if not self._state.session.turn:
            self._services.refresh_config()
        route = route_of(self._services, self._state.head.thread, binding_id, handle)
        return route and replace(route, picks_context=self._agent_of(route.binding).picks_context)

    def _agent(self) -> Agent:
        return self._agent_of(self._state.binding)

    def _agent_of(self, binding: Binding) -> Agent:
        """It is kept for one turn."""
        state, held = self._state, self._held
        first = state.session.turn or state.queued[0]
        conversation = Conversation(
            state.head.thread,
            first.correlation_id,
            held.lease.commit,
            held.leaves_at,
            held.began_at,
            first.principal.person,
        )
        if not self._kept or self._kept[0] is not binding or self._kept[1] != conversation:
            self._kept = (binding, conversation, self._services.open_agent(binding, conversation))
        return self._kept[2]

"""The runner of `turns`: one loop that feeds the machine its events and carries out its effects."""

from dataclasses import replace

from threadwire.core.agents.port import Agent, Conversation
from threadwire.core.base import limits
from threadwire.core.base.metrics import Count
from threadwire.core.base.ports import QueueMessage
from threadwire.core.turn import faults, machine
from threadwire.core.turn.events import Call, Effect, HangUp, Start, Tick, Whisper
from threadwire.core.turn.session import Phase
from threadwire.usecases.base.services import Services
from threadwire.usecases.runner.calls import AgentCall, Heard
from threadwire.usecases.runner.holding import Runner, earliest
from threadwire.usecases.runner.lease import Lease
from threadwire.usecases.runner.loading import Stored, resume_output
from threadwire.usecases.runner.slots import give_place_back, take_place

_SLACK_PATIENCE = 3  # a longer wait is left to `outbox`, which does not take a turn's place
_LAST_MOMENT = 0.7  # before the deadline
_DECISION_HEAD_START = 0.15  # over the edit that closes its prompt
_EVENTS_A_STEP = 200


class TurnRunner(Runner):
    serves_agent = True

    def __init__(self, services: Services, stored: Stored, lease: Lease, delivery: QueueMessage) -> None:
        super().__init__(services, stored, lease, delivery)
        resume_output(self.state)
        if lease.is_take_over:
            faults.taken_over(self.state)
        self._call: AgentCall | None = None
        self._called_at = 0.0
        self._agents: dict[str, Agent] = {}
        self._afterwards: list[Whisper | Count] = []
        self._was_refused_a_place = False
        if route := self.state.route:
            self.state.route = replace(route, picks_context=self._agent().picks_context)

    def step(self) -> bool:
        self.catch_up()
        state = self.state
        self._seek_place()
        self._carry_out(machine.step(state, Tick(), state.now))
        if state.call is Call.PREPARE and not self.lease.is_held and not state.leaving:
            # Nothing has happened yet, so the lease is taken together with the first attempt.
            return self._listen(state.now + 1)
        self._tell()
        if state.leaving:
            return self._listen(state.now + 0.1) if self._must_hear_back() else self.let_go()
        if state.call is Call.CHECK and state.now < self._called_at + _DECISION_HEAD_START:
            return self._listen(self._called_at + _DECISION_HEAD_START)
        if self.display.show_live():
            return self._listen(0)
        until = earliest(self.slack_time(), self.display.live_time(), None if state.call else self.agent_time())
        if not state.call and not self._is_worth_waiting():
            return self.let_go()
        return self.wait(min(until or self.leaves_at, state.now + 1, self.leaves_at))

    def wait(self, until: float) -> bool:
        self.flush()
        return self._listen(until)

    def agent_time(self) -> float | None:
        return self.state.now + limits.MINUTE if self._waits_for_a_place() else super().agent_time()

    def let_go(self) -> bool:
        self._carry_out([HangUp()])
        self.state.call = None
        if reply := self.state.open_reply:
            reply.output = self.state.output
            self.state.save(reply)
            self.state.save(self.state.session)
        if super().let_go():
            return True
        resume_output(self.state)
        return False

    def close(self) -> None:
        if self._call:
            self._call.close()
        super().close()
        if self.state.admitted and not self._is_investigating():
            give_place_back(self.services, self.state.head.thread)

    def _listen(self, until: float) -> bool:
        """Take in what the agent has said, waiting for it if there is nothing yet."""
        timeout = until - self.services.runtime.now()
        for _ in range(_EVENTS_A_STEP):
            heard = self.mailbox.get(timeout)
            if not isinstance(heard, Heard):
                break
            if heard.call is self._call:
                self._carry_out(machine.step(self.state, heard.event, self.services.runtime.now()))
            if heard.receipt:
                heard.receipt.put(True)
            timeout = 0
        return False

    def _carry_out(self, effects: list[Effect]) -> None:
        for effect in effects:
            if isinstance(effect, Start):
                self._start(effect)
            elif not isinstance(effect, HangUp):
                self._afterwards.append(effect)
            elif call := self._call:
                self._call = None
                call.close()
                # A hosted agent runs in this process, and may have a last write to make.
                call.join(_LAST_MOMENT / 2)

    def _start(self, start: Start) -> None:
        state = self.state
        self.services.telemetry.correlate(state.turn.correlation_id)
        if start.call is not Call.PREPARE:
            self.display.plan()
            self.guard()
        self._called_at = self.services.runtime.now()
        self._call = AgentCall(self.services, self.mailbox, self._agent(), state, start)

    def _tell(self) -> None:
        """Whispers and counts, once what they tell of is stored."""
        if self._afterwards:
            self.guard()
        while self._afterwards:
            match self._afterwards.pop(0):
                case Whisper(user, sentence):
                    self.services.chat.whisper(self.state.head.thread, user, sentence)
                case Count() as count:
                    self.services.telemetry.count(count.metric, count.value, count.dimensions)

    def _is_worth_waiting(self) -> bool:
        state, agent_time, slack_time = self.state, self.agent_time(), self.slack_time()
        if slack_time is not None and slack_time <= state.now + _SLACK_PATIENCE:
            return True
        return self.is_near(agent_time)

    def _must_hear_back(self) -> bool:
        """A request whose outcome is still unknown would cost the successor a lookup, or the person a press."""
        state = self.state
        is_unknown = state.call in (Call.SEND, Call.ANSWER) and state.turn.phase is not Phase.RUNNING
        return is_unknown and state.now < self.deadline - 2 * _LAST_MOMENT

    def _seek_place(self) -> None:
        state = self.state
        is_running = self._is_investigating()
        would_start = machine.needs_a_place(state) and not machine.waits_for_slack(state) and not state.leaving
        if not state.admitted and (is_running or (would_start and not self._was_refused_a_place)):
            state.admitted = take_place(self.services, state.head.thread, self.deadline, is_running=is_running)
            self._was_refused_a_place = not state.admitted

    def _waits_for_a_place(self) -> bool:
        state = self.state
        has_other_work = state.session.turn or state.signals or state.more
        return self._was_refused_a_place and machine.needs_a_place(state) and not has_other_work

    def _is_investigating(self) -> bool:
        turn = self.state.session.turn
        return bool(turn and turn.source == "alert" and turn.phase is not Phase.PAUSED)

    def _agent(self) -> Agent:
        state = self.state
        trace = (
            state.turn.correlation_id if state.session.turn else next((ask.correlation_id for ask in state.asks), "")
        )
        if trace not in self._agents:
            conversation = Conversation(state.head.thread, trace, self.lease.commit, self.leaves_at)
            self._agents = {trace: self.services.open_agent(state.binding, conversation)}
        return self._agents[trace]

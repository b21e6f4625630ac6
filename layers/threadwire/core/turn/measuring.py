"""Measuring an A2A agent's turns. The figures travel with the thread's own writes, so they cost no call."""

from threadwire.core.agents.measurement import Measurement, Note
from threadwire.core.agents.messages import Request
from threadwire.core.agents.traffic import Traffic
from threadwire.core.base.ids import derived_id
from threadwire.core.turn.state import ThreadState


def open_conversation(state: ThreadState) -> None:
    """A context keeps the settings that it began with. A hosted agent measures itself."""
    session, binding = state.session, state.binding
    settings = binding.spec.context
    session.measurement = None
    if binding.spec.agent.backend_ref and settings.mode != "off":
        session.measurement = Measurement(
            thread=session.thread,
            conversation=derived_id(state.turn.id, session.contexts)[:8],
            subject=f"Binding/{binding.id}",
            started=state.now,
            updated=state.now,
            mode=settings.mode,
            budget=settings.budget,
            rolls_over=settings.roll_over,
            notes=[Note.A2A],
        )


def rolled_over(state: ThreadState, measurement: Measurement) -> None:
    measurement.note(Note.ROLLED_OVER)
    _publish(state, measurement)


def sent(state: ThreadState, request: Request) -> None:
    state.turn.traffic = Traffic.of(request, is_recap=state.session.recap) if state.session.measurement else None


def accepted(state: ThreadState) -> None:
    if state.turn.traffic:
        state.turn.traffic.is_taken = True


def replied(state: ThreadState) -> None:
    turn = state.turn
    if turn.traffic:
        turn.traffic.add_reply(state.output, turn.pause, turn.answer)


def ended(state: ThreadState) -> None:
    """A message that the agent never took is in no context."""
    turn, session = state.turn, state.session
    if turn.traffic and turn.traffic.is_taken and session.measurement:
        state.effects += turn.traffic.count_in(session.measurement, state.now)
        _publish(state, session.measurement)


def _publish(state: ThreadState, measurement: Measurement) -> None:
    state.writes |= {write.record.key(): write for write in measurement.writes()}

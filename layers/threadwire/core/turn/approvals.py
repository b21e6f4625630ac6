"""Deciding on an agent's request to run tools. A decision is stored with its audit entry before it is sent."""

from threadwire.core.agents.messages import Actor, Answer
from threadwire.core.base import limits
from threadwire.core.base.ids import derived_id
from threadwire.core.base.metrics import Count, Metric
from threadwire.core.chat import accounts, sentences
from threadwire.core.chat.buttons import Action
from threadwire.core.chat.outcomes import Outcome, PressRefusal, Verdict
from threadwire.core.thread.rows import Signal
from threadwire.core.turn.endings import cancel, close_prompt
from threadwire.core.turn.events import Whisper
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Move, Phase

# What the thread is told, and the reason that the agent is given.
_DENIALS = {
    Verdict.TIMED_OUT: (sentences.NOT_DECIDED_IN_TIME, sentences.DENIED_BY_TIMEOUT),
    Verdict.APPROVALS_OFF: (sentences.APPROVALS_OFF, sentences.DENIED_BY_CONFIG),
    Verdict.NO_APPROVER: (sentences.NO_APPROVER, sentences.DENIED_FOR_NO_APPROVER),
}


def pressed(state: ThreadState, signal: Signal) -> None:
    turn, user = state.turn, signal.user
    is_theirs, is_allowed = user == turn.only_by, signal.is_approver and not is_self_approval(state, user)
    if not (is_theirs or signal.is_approver):
        refuse(state, signal, PressRefusal.NOT_AN_APPROVER)
    elif signal.action is Action.DENY:
        decide(state, Verdict.DENIED, user)
    elif _are_off(state):  # a deploy has switched them off under the prompt
        decide(state, Verdict.APPROVALS_OFF)
    elif not (is_theirs or is_allowed):
        refuse(state, signal, PressRefusal.SELF_APPROVAL)
    else:
        turn.consented, turn.approver = turn.consented or is_theirs, turn.approver or (user if is_allowed else "")
        _approve_if_complete(state, user)


def why_nobody_decides(state: ThreadState) -> Verdict | None:
    if _are_off(state):
        return Verdict.APPROVALS_OFF
    is_alone = state.is_direct and is_self_approval(state, state.turn.requester)
    return Verdict.NO_APPROVER if is_alone or not state.turn.briefed.has_approver else None


def deny_unasked(state: ThreadState, verdict: Verdict) -> None:
    state.tell_once(_DENIALS[verdict][0])
    decide(state, verdict)


def is_self_approval(state: ThreadState, user: str) -> bool:
    return state.turn.was_asked_by(user) and not state.binding.spec.interactions.allow_self_approval


def decide(state: ThreadState, verdict: Verdict, user: str = "") -> None:
    turn, approved = state.turn, verdict is Verdict.APPROVED
    assert turn.pause
    by_person = (
        sentences.by("Approved" if approved else "Denied", user),
        "" if approved else sentences.DENIED_BY_PERSON,
    )
    ending, reason = _DENIALS.get(verdict, by_person)
    if turn.phase is Phase.PAUSED:
        close_prompt(state, ending)
    else:
        turn.move(Move.DECIDE)
    actor = Actor(id=user) if user else None
    turn.answer = Answer(message_id=derived_id(turn.prompt_ref), actor=actor, approved=approved, reason=reason)
    state.audit(
        "approval_decided",
        verdict,
        user,
        requester=turn.requester,
        approver=user,
        **({"consent": turn.only_by} if approved and turn.only_by else {}),
        tools=[tool.name for tool in turn.pause.tools],
        arguments_sha256=turn.pause.arguments_sha256,
    )
    state.effects.append(Count(Metric.APPROVALS, verdict))
    state.save(state.session)
    turn.unattended_denials = 0 if user else turn.unattended_denials + 1
    if turn.unattended_denials > limits.UNATTENDED_DENIALS:
        cancel(state, Outcome.DENIED_REPEATEDLY)


def refuse(state: ThreadState, signal: Signal, refusal: PressRefusal, sentence: str = "") -> None:
    # An entry's id is a hash of its content, so without the press's own id two alike would be one.
    state.audit("press_refused", refusal, signal.user, action=signal.action.value, press=signal.id)
    state.effects.append(Whisper(signal.user, sentence or sentences.PRESS_REFUSALS[refusal]))


def _approve_if_complete(state: ThreadState, user: str) -> None:
    """A tool that acts as a person needs them and an approver, who may be one and the same."""
    turn = state.turn
    if turn.approver and (turn.consented or not turn.only_by):
        decide(state, Verdict.APPROVED, turn.approver)
    elif state.first_time(f"{turn.prompt_ref}/half"):
        state.tell(accounts.still_needs(user, "" if turn.consented else turn.only_by))


def _are_off(state: ThreadState) -> bool:
    interactions = state.binding.spec.interactions
    return not interactions.tool_approvals or (state.is_direct and not interactions.approver_groups)

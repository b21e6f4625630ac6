"""The ways out of a turn. Each leaves an answer or a sentence in the thread."""

from threadwire.core.agents.output import Output
from threadwire.core.base.metrics import Count, Metric
from threadwire.core.chat import sentences
from threadwire.core.chat.buttons import Action, Button
from threadwire.core.chat.content import Notice, PausePrompt
from threadwire.core.thread.rows import Ask, Rerun
from threadwire.core.turn import measuring
from threadwire.core.turn.events import Call
from threadwire.core.turn.replies import close_reply
from threadwire.core.turn.session import Ending, Phase
from threadwire.core.turn.state import ThreadState

_NO_FAULT = {"completed", "stopped", "canceled", "question_timed_out", "questions_off", "denied_repeatedly"}


def cancel(state: ThreadState, outcome: str, sentence: str = "", *, by: str = "") -> None:
    """End the turn once the agent has been told to stop."""
    turn = state.turn
    close_prompt(state, sentences.by("Stopped", by) if by else sentences.PROMPT_CLOSED)
    turn.ending = Ending(outcome=outcome, sentence=sentence or sentences.ENDINGS[outcome], by=by, at=state.now)
    turn.failures, turn.retry_at = 0, 0
    state.save(state.session)
    # A send that has not named its task yet is the only way to learn what to cancel.
    if turn.task or state.call is not Call.SEND:
        state.hang_up()
    if turn.phase is Phase.WAITING:
        finish_cancelled(state, confirmed=True)


def finish_cancelled(state: ThreadState, *, confirmed: bool) -> None:
    ending = state.turn.ending
    assert ending
    sentence = ending.sentence if confirmed else f"{ending.sentence} {sentences.CANCEL_UNCONFIRMED}"
    if not confirmed:
        state.audit("task_cancel", "unconfirmed")
    finish(state, ending.outcome, sentence)


def finish(state: ThreadState, outcome: str, sentence: str | None = None, *, run_again: bool = False) -> None:
    turn = state.turn
    answered = outcome == "completed"
    investigates = turn.source == "alert" or (state.head.held_alert and state.head.opened_at in turn.asks)
    state.hang_up()
    close_prompt(state, sentences.PROMPT_CLOSED)
    close_reply(
        state,
        ending=sentences.ENDINGS.get(outcome, "") if sentence is None else sentence,
        run_again=run_again,
        votes=answered and (investigates or state.binding.spec.feedback.enabled),
    )
    if run_again:
        state.save(Rerun(ref=turn.reply_ref, ask=_again(state), at=state.now))
    if outcome == "context_limit":
        _escalate(state)
    state.audit("turn_ended", outcome, turn.requester, task=turn.task.id if turn.task else "", messages=turn.asks)
    state.effects.append(Count(Metric.TURNS, outcome))
    if outcome not in _NO_FAULT:
        state.effects.append(Count(Metric.FAILED_TURNS))
    measuring.ended(state)
    for ask in state.turn_asks:
        state.remove(ask)
    if turn.task:
        state.session.context_used_at = state.now
    state.session.turn, state.output = None, Output()
    state.save(state.session)


def close_prompt(state: ThreadState, ending: str) -> None:
    """Take the controls off an open prompt, and restart the turn's clock."""
    turn = state.turn
    if turn.phase is Phase.PAUSED and turn.pause:
        state.post(PausePrompt(pause=turn.pause, ref=turn.prompt_ref, ending=ending), note=turn.prompt_ref)
        turn.phase, turn.since, turn.alive_at = Phase.ANSWERED, state.now, state.now


def _again(state: ThreadState) -> Ask:
    asks = state.turn_asks
    text = "\n\n".join(ask.text for ask in asks)
    return asks[-1].model_copy(update={"text": text, "rerun": asks[-1].rerun + 1})


def _escalate(state: ThreadState) -> None:
    """Ping the Binding's people, once a thread. The button is offered every time, or the thread would be stuck."""
    people, turn = state.binding.spec.escalation, state.turn
    users, groups = ((), ()) if state.session.escalated else (people.users, people.groups)
    state.session.escalated = True
    ref = f"{turn.reply_ref}.fresh"
    buttons = (Button(Action.START_FRESH, ref),)
    state.post(Notice(sentence=sentences.ESCALATION, users=users, groups=groups, buttons=buttons), note=ref)
    state.save(Rerun(ref=ref, ask=_again(state).model_copy(update={"fresh": True}), at=state.now))

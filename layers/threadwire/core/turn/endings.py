"""The ways out of a turn. Each leaves an answer or a sentence in the thread."""

from threadwire.core.agents.messages import Snapshot, ToolResult
from threadwire.core.agents.output import Output
from threadwire.core.base.metrics import Count, Metric
from threadwire.core.chat import sentences
from threadwire.core.chat.answers import Choices
from threadwire.core.chat.buttons import Action, Button
from threadwire.core.chat.content import Notice, PausePrompt
from threadwire.core.chat.outcomes import Outcome
from threadwire.core.thread.rows import Rerun
from threadwire.core.turn import backlog, charging, measuring
from threadwire.core.turn.events import CallKind
from threadwire.core.turn.replies import close_reply
from threadwire.core.turn.session import Ending
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Move, Phase

_RERUN_MESSAGES = 20  # a press queues them in one transaction; any older ones go as context
_OUTAGES = (Outcome.UNREACHABLE, Outcome.CARD_TOO_LARGE)


def cancel(state: ThreadState, outcome: Outcome, sentence: str | None = None, *, by: str = "") -> None:
    """End the turn once the agent has been told to stop."""
    turn = state.turn
    close_prompt(state, sentences.by("Stopped", by) if by else sentences.PROMPT_CLOSED)
    sentence = sentences.ENDINGS[outcome] if sentence is None else sentence
    turn.ending = Ending(outcome=outcome, sentence=sentence, by=by, at=state.now)
    turn.failures, turn.retry_at, turn.is_resting = 0, 0, False
    state.save(state.session)
    # A send that has not named its task yet is the only way to learn what to cancel.
    if turn.task or state.call is not CallKind.SEND:
        state.hang_up()
    if turn.phase is Phase.WAITING:
        finish_cancelled(state, confirmed=True)


def finish_cancelled(state: ThreadState, *, confirmed: bool, done: Snapshot | None = None) -> None:
    """`done` is what the task had done when it was cancelled, if the agent can say."""
    turn, ending = state.turn, state.turn.ending
    assert ending
    said = [ending.sentence]
    if not confirmed:
        said.append(sentences.CANCEL_UNCONFIRMED)
        state.audit("task_cancel", "unconfirmed")
    cut_off = {part.id for part in done.parts if isinstance(part, ToolResult) and part.unknown} if done else set()
    if cut_off or (turn.phase in (Phase.RUNNING, Phase.ANSWERING) and _runs_an_approved_tool(state)):
        said.append(sentences.may_have_run(len(cut_off) or 1))
    finish(state, ending.outcome, " ".join(said).strip())


def finish(state: ThreadState, outcome: Outcome, sentence: str | None = None, *, run_again: bool = False) -> None:
    turn, session = state.turn, state.session
    sentence = sentences.ENDINGS.get(outcome, "") if sentence is None else sentence
    if outcome in _OUTAGES and (queued := state.queued):
        # Each would wait as long, and end with the same sentence.
        backlog.withdraw_until(state, queued[-1].ts, outcome)
        sentence = f"{sentence} {sentences.not_sent_either(len(queued))}"
    state.hang_up()
    close_prompt(state, sentences.PROMPT_CLOSED)
    close_reply(state, ending=sentence, run_again=run_again, votes=outcome is Outcome.COMPLETED and _takes_votes(state))
    if run_again:
        _offer_again(state, turn.reply_ref)
    if outcome is Outcome.CONTEXT_LIMIT:
        _escalate(state)
    task, metered = turn.task.id if turn.task else "", charging.is_metered(state)
    state.audit("turn_ended", outcome, turn.requester, task=task, messages=turn.asks, metered=metered)
    charging.charge(state)
    state.effects.append(Count(Metric.TURNS, outcome))
    if outcome.is_failure:
        state.effects.append(Count(Metric.FAILED_TURNS))
    measuring.ended(state)
    backlog.spend(state, state.turn_asks)
    if turn.task:
        session.context_used_at, session.last_task = state.now, turn.task
    elif not turn.was_taken:
        session.leave_unsent(turn.asks[-1])
    session.recap |= outcome is Outcome.TASK_GONE
    session.turn, state.output = None, Output()
    state.save(session)


def close_prompt(state: ThreadState, ending: str, answers: Choices = ()) -> None:
    """Take the controls off an open prompt, and restart the turn's clock."""
    turn = state.turn
    if turn.phase is Phase.PAUSED and turn.pause:
        closed = PausePrompt(pause=turn.pause, ref=turn.prompt_ref, ending=ending, answers=answers)
        # A link to sign in is for one person, so it is never part of a post.
        state.post(Notice(sentence=ending) if turn.pause.sign_in else closed, note=turn.prompt_ref)
        turn.move(Move.DECIDE if turn.task else Move.RESTART)
        turn.retry_at = 0
        turn.since = turn.alive_at = state.now


def _runs_an_approved_tool(state: ThreadState) -> bool:
    answer, steps = state.turn.answer, state.output.steps
    return bool(answer and answer.approved) and (not steps or any(step.state == "running" for step in steps))


def _takes_votes(state: ThreadState) -> bool:
    turn, head = state.turn, state.head
    investigates = turn.source == "alert" or (head.held_alert and head.opened_at in turn.asks)
    return investigates or state.binding.spec.feedback.enabled


def _offer_again(state: ThreadState, ref: str, *, fresh: bool = False) -> None:
    asks = state.turn_asks[-_RERUN_MESSAGES:]
    *earlier, last = (ask.model_copy(update={"rerun": ask.rerun + 1, "fresh": ask.fresh or fresh}) for ask in asks)
    state.save(Rerun(ref=ref, ask=last, earlier=earlier, at=state.now))


def _escalate(state: ThreadState) -> None:
    """Ping the Binding's people, once a thread. The button is offered every time, or the thread would be stuck."""
    people, ref = state.binding.spec.escalation, f"{state.turn.reply_ref}.fresh"
    users, groups = ((), ()) if state.session.escalated else (people.users, people.groups)
    state.session.escalated = True
    buttons = (Button(Action.START_FRESH, ref),)
    state.post(Notice(sentence=sentences.ESCALATION, users=users, groups=groups, buttons=buttons), note=ref)
    _offer_again(state, ref, fresh=True)

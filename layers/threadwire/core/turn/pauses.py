"""Questions and approvals. A decision is stored with its audit entry before it is sent, and every doubt denies."""

from threadwire.core.agents.messages import Actor, Answer, Pause
from threadwire.core.base import limits
from threadwire.core.base.ids import derived_id
from threadwire.core.base.metrics import Count, Metric
from threadwire.core.base.text import head_bytes, size
from threadwire.core.chat import sentences
from threadwire.core.chat.answers import Choices, InvalidAnswer, pressed_choices, typed_choices
from threadwire.core.chat.buttons import Action, Press
from threadwire.core.chat.content import PausePrompt
from threadwire.core.thread.head import ANYONE
from threadwire.core.thread.rows import Ask, Signal
from threadwire.core.turn.briefing import without_author_lines
from threadwire.core.turn.endings import cancel, close_prompt
from threadwire.core.turn.events import Call, Start, Whisper
from threadwire.core.turn.replies import close_reply, open_reply
from threadwire.core.turn.session import Phase
from threadwire.core.turn.state import ThreadState

# An agent can take a moment to leave the pause after an answer whose reply we lost.
_LOOKS_AT_A_LOST_ANSWER = 4


def paused(state: ThreadState, pause: Pause, call: Call | None) -> None:
    turn = state.turn
    if turn.phase is Phase.ANSWERING and call is Call.FOLLOW and pause == turn.pause:
        _answer_may_be_lost(state, pause)
    else:
        _open(state, pause)


def watch(state: ThreadState) -> None:
    """Take a typed answer, or time the pause out."""
    turn = state.turn
    assert turn.pause
    if (ask := next_reply(state)) is None:
        if state.now >= turn.pause_until:
            _time_out(state, turn.pause)
    elif turn.pause.tools:
        state.first_time(f"{turn.prompt_ref}/{ask.author}")
        state.effects.append(Whisper(ask.author, sentences.USE_THE_BUTTONS))
    else:
        _typed(state, turn.pause, ask)


def next_reply(state: ThreadState) -> Ask | None:
    """A reply that answers the open question or, under an approval, whose author must be pointed to the buttons."""
    turn = state.turn
    for ask in state.queued:
        if not turn.paused_at <= ask.at <= turn.pause_until or ask.source != "person" or ask.rerun:
            continue
        if turn.pause and turn.pause.tools:
            if not state.has_told(f"{turn.prompt_ref}/{ask.author}"):
                return ask
        elif ask.mentions_us or asking(state) in (ANYONE, ask.author):
            return ask
    return None


def asking(state: ThreadState) -> str:
    """Whose plain reply answers the open question, if there is one."""
    turn = state.session.turn
    if not turn or turn.phase is not Phase.PAUSED or not turn.pause or turn.pause.tools:
        return ""
    return turn.requester if turn.source == "person" and state.head.opened_by != "alert" else ANYONE


def pressed(state: ThreadState, signal: Signal) -> None:
    turn = state.session.turn
    pause = turn.pause if turn and turn.phase is Phase.PAUSED and turn.prompt_ref == signal.ref else None
    if not turn or not pause or signal.at > turn.pause_until or bool(pause.tools) == (signal.action is Action.SUBMIT):
        _refuse(state, signal, "stale", sentences.STALE_BUTTON)
    elif signal.action is Action.SUBMIT:
        try:
            choices = pressed_choices(pause, Press.model_validate_json(signal.inputs))
        except InvalidAnswer as problem:
            _refuse(state, signal, "invalid_answer", str(problem))
        else:
            _answered(state, signal.user, choices=choices)
    elif signal.action is Action.DENY:
        _decide(state, "denied", sentences.by("Denied", signal.user), signal.user, sentences.DENIED_BY_PERSON)
    elif _approvals_are_off(state):  # a deploy has switched them off under the prompt
        _decide(state, "approvals_off", sentences.APPROVALS_OFF, reason=sentences.DENIED_BY_CONFIG)
    elif signal.user == turn.requester and not state.binding.spec.interactions.allow_self_approval:
        _refuse(state, signal, "self_approval", sentences.NO_SELF_APPROVAL)
    else:
        _decide(state, "approved", sentences.by("Approved", signal.user), signal.user)


def checked(state: ThreadState, waiting_on: Pause | None) -> None:
    """Send the answer only if the task still asks exactly what was shown."""
    turn = state.turn
    turn.phase = Phase.ANSWERING if waiting_on == turn.pause else Phase.RUNNING
    state.heard_at = state.now
    open_reply(state)
    state.save(state.session)
    if turn.phase is Phase.ANSWERING:
        state.start(Start(Call.ANSWER))
    else:
        state.audit("answer_withheld", "request_changed")
        state.tell(sentences.REQUEST_CHANGED)


def _open(state: ThreadState, pause: Pause) -> None:
    turn, interactions = state.turn, state.binding.spec.interactions
    turn.phase, turn.failures, turn.failing_since = Phase.RUNNING, 0, None
    reason = (
        "too large to store" if size(pause.model_dump_json()) > limits.PAUSE_BYTES else state.layout.cannot_show(pause)
    )
    if reason:
        state.audit("pause_refused", "unusable", reason=head_bytes(reason, limits.AUDITED_REASON_BYTES))
        cancel(state, "pause_unusable")
        return
    if not pause.tools and not interactions.ask_user:
        state.audit("pause_refused", "questions_off")
        cancel(state, "questions_off")
        return
    close_reply(state, goes_on=True)
    turn.shown, turn.segment, turn.extent = state.output.resumed(), turn.segment + 1, 0
    state.output = turn.shown.model_copy(deep=True)
    turn.pause, turn.answer = pause, None
    state.save(state.session)
    if pause.tools and _approvals_are_off(state):
        state.tell_once(sentences.APPROVALS_OFF)
        _decide(state, "approvals_off", "", reason=sentences.DENIED_BY_CONFIG)
        return
    turn.worked, turn.phase = turn.working_time(state.now), Phase.PAUSED
    turn.paused_at, turn.pause_until = state.now, state.now + interactions.timeout
    state.post(PausePrompt(pause=pause, ref=turn.prompt_ref), note=turn.prompt_ref)
    state.audit("pause_opened", "approval" if pause.tools else "question", turn.requester)


def _approvals_are_off(state: ThreadState) -> bool:
    interactions = state.binding.spec.interactions
    return not interactions.tool_approvals or (state.is_direct and not interactions.approver_groups)


def _answer_may_be_lost(state: ThreadState, pause: Pause) -> None:
    turn = state.turn
    turn.failures += 1
    if turn.answer is None:
        cancel(state, "question_timed_out")
    elif turn.failures < _LOOKS_AT_A_LOST_ANSWER:
        turn.retry_at = state.now + limits.AGENT_BACKOFF_FIRST
    elif pause.tools:
        cancel(state, "answer_unconfirmed")
    else:
        state.first_time(sentences.ANSWER_UNDELIVERED)
        state.tell(sentences.ANSWER_UNDELIVERED)
        _open(state, pause)


def _typed(state: ThreadState, pause: Pause, ask: Ask) -> None:
    state.remove(ask)
    state.more = True
    try:
        choices = typed_choices(pause, ask.text)
    except InvalidAnswer as problem:
        state.audit("answer_refused", "invalid_answer", ask.author, message=ask.ts)
        state.tell(str(problem))
    else:
        if pause.questions:
            _answered(state, ask.author, choices=choices, message=ask.ts)
        else:
            _answered(state, ask.author, text=without_author_lines(ask.text), message=ask.ts)


def _answered(state: ThreadState, user: str, *, text: str = "", choices: Choices = (), message: str = "") -> None:
    turn = state.turn
    close_prompt(state, sentences.by("Answered", user))
    turn.answer = Answer(message_id=derived_id(turn.prompt_ref), actor=Actor(id=user), text=text, choices=choices)
    state.audit("question_answered", "answered", user, requester=turn.requester, message=message)
    state.save(state.session)


def _time_out(state: ThreadState, pause: Pause) -> None:
    if pause.tools:
        _decide(state, "timed_out", sentences.NOT_DECIDED_IN_TIME, reason=sentences.DENIED_BY_TIMEOUT)
        return
    close_prompt(state, sentences.NOT_ANSWERED_IN_TIME)
    if state.has_told(sentences.ANSWER_UNDELIVERED):  # it may have arrived after all, so look once more
        state.turn.phase = Phase.ANSWERING
        state.save(state.session)
    else:
        cancel(state, "question_timed_out")


def _decide(state: ThreadState, decision: str, ending: str, user: str = "", reason: str = "") -> None:
    turn = state.turn
    assert turn.pause
    close_prompt(state, ending)
    turn.phase = Phase.ANSWERED
    turn.answer = Answer(
        message_id=derived_id(turn.prompt_ref),
        actor=Actor(id=user) if user else None,
        approved=decision == "approved",
        reason=reason,
    )
    state.audit(
        "approval_decided",
        decision,
        user,
        requester=turn.requester,
        approver=user,
        tools=[tool.name for tool in turn.pause.tools],
        arguments_sha256=turn.pause.arguments_sha256,
    )
    state.effects.append(Count(Metric.APPROVALS, decision))
    state.save(state.session)
    turn.unattended_denials = 0 if user else turn.unattended_denials + 1
    if turn.unattended_denials > limits.UNATTENDED_DENIALS:
        cancel(state, "denied_repeatedly")


def _refuse(state: ThreadState, signal: Signal, reason: str, sentence: str) -> None:
    # An entry's id is a hash of its content, so without the press's own two alike would be one.
    state.audit("press_refused", reason, signal.user, action=signal.action.value, press=signal.id)
    state.effects.append(Whisper(signal.user, sentence))

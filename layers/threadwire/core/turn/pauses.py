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
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.outcomes import Outcome, PressRefusal, Verdict
from threadwire.core.thread.head import ANYONE
from threadwire.core.thread.rows import Ask, Signal
from threadwire.core.turn import backlog
from threadwire.core.turn.briefing import with_files, without_author_lines
from threadwire.core.turn.endings import cancel, close_prompt
from threadwire.core.turn.events import CallKind, Start, Whisper
from threadwire.core.turn.replies import close_reply, open_reply
from threadwire.core.turn.session import Briefed
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Move, Phase

# An agent can take a moment to leave the pause after an answer whose reply we lost.
_LOOKS_AT_A_LOST_ANSWER = 4
_RELEASED_A_STEP = 20
# What the thread is told, and the reason that the agent is given.
_DENIALS = {
    Verdict.TIMED_OUT: (sentences.NOT_DECIDED_IN_TIME, sentences.DENIED_BY_TIMEOUT),
    Verdict.APPROVALS_OFF: (sentences.APPROVALS_OFF, sentences.DENIED_BY_CONFIG),
    Verdict.NO_APPROVER: (sentences.NO_APPROVER, sentences.DENIED_FOR_NO_APPROVER),
}


def paused(state: ThreadState, pause: Pause, call: CallKind | None) -> None:
    turn = state.turn
    turn.is_resting = False
    if turn.phase is Phase.ANSWERING and call is CallKind.FOLLOW and pause == turn.pause:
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


def open_question(state: ThreadState) -> Pause | None:
    turn = state.session.turn
    return turn.pause if turn and turn.phase is Phase.PAUSED and turn.pause and not turn.pause.tools else None


def asking(state: ThreadState) -> str:
    """Whose plain reply answers the open question, if there is one."""
    if not open_question(state):
        return ""
    is_anybodys = state.turn.source != "person" or (state.head.opened_by == "alert" and not state.head.is_crowd(""))
    return ANYONE if is_anybodys else state.turn.requester


def next_reply(state: ThreadState) -> Ask | None:
    """A reply that answers the open question or, under an approval, whose author must be pointed to the buttons."""
    turn = state.turn
    for ask in state.queued:
        if not _follows_the_prompt(state, ask) or ask.source != "person" or ask.rerun or ask.is_follow_up:
            continue
        if turn.pause and turn.pause.tools:
            if not state.has_told(f"{turn.prompt_ref}/{ask.author}"):
                return ask
        elif ask.mentions_us or ask.only_as_answer or asking(state) in (ANYONE, ask.author):
            return ask
    return None


def release_unused_answers(state: ThreadState) -> None:
    """A reply that was let in as an answer, and turns out to be none, is context like any other."""
    is_open = open_question(state) is not None
    if is_open and not _prompt_ts(state):
        return
    unused = [ask for ask in state.queued if ask.only_as_answer and not (is_open and _follows_the_prompt(state, ask))]
    for ask in unused[:_RELEASED_A_STEP]:
        backlog.leave_as_context(state, ask)
    state.more |= len(unused) > _RELEASED_A_STEP


def pressed(state: ThreadState, signal: Signal) -> None:
    turn = state.session.turn
    pause = turn.pause if turn and turn.phase is Phase.PAUSED and turn.prompt_ref == signal.ref else None
    if not turn or not pause or signal.at > turn.pause_until or bool(pause.tools) == (signal.action is Action.SUBMIT):
        _refuse(state, signal, PressRefusal.STALE)
    elif signal.action is Action.DENY:
        _decide(state, Verdict.DENIED, signal.user)
    elif (pause.tools or pause.data) and _is_self_approval(state, signal.user):
        _refuse(state, signal, PressRefusal.SELF_APPROVAL)
    elif signal.action is Action.SUBMIT:
        try:
            choices = pressed_choices(pause, Press.model_validate_json(signal.inputs))
        except InvalidAnswer as problem:
            _refuse(state, signal, PressRefusal.INVALID_ANSWER, str(problem))
        else:
            _answered(state, signal.user, choices=choices)
    elif _approvals_are_off(state):  # a deploy has switched them off under the prompt
        _decide(state, Verdict.APPROVALS_OFF)
    else:
        _decide(state, Verdict.APPROVED, signal.user)


def checked(state: ThreadState, waiting_on: Pause | None) -> None:
    """Send the answer only if the task still asks exactly what was shown."""
    turn = state.turn
    turn.move(Move.SEND if waiting_on == turn.pause else Move.WITHHOLD)
    state.heard_at = state.now
    open_reply(state)
    state.save(state.session)
    if turn.phase is Phase.ANSWERING:
        state.start(Start(CallKind.ANSWER))
    else:
        turn.answer = None
        state.audit("answer_withheld", "request_changed")
        state.tell(sentences.REQUEST_CHANGED)


def _prompt_ts(state: ThreadState) -> str:
    """Empty until the prompt is in the thread."""
    return state.session.notes.get(state.turn.prompt_ref, "")


def _follows_the_prompt(state: ThreadState, ask: Ask) -> bool:
    """Only a reply that was written when its author could see the prompt can be meant for it."""
    shown = _prompt_ts(state)
    return bool(shown) and ts_order(ask.ts) > ts_order(shown) and ask.at <= state.turn.pause_until


def _open(state: ThreadState, pause: Pause) -> None:
    turn, interactions = state.turn, state.binding.spec.interactions
    if turn.phase is not Phase.RUNNING:
        turn.move(Move.TAKEN)
    turn.failures, turn.failing_since, turn.answer = 0, None, None
    if _is_refused(state, pause):
        return
    close_reply(state, goes_on=True)
    turn.shown, turn.segment, turn.extent = state.output.resumed(), turn.segment + 1, 0
    state.output = turn.shown.model_copy(deep=True)
    turn.pause = pause
    state.save(state.session)
    if (pause.tools or pause.data) and (verdict := _why_nobody_decides(state)):
        _settle_unasked(state, pause, verdict)
        return
    turn.worked = turn.working_time(state.now)
    turn.move(Move.ASK)
    turn.paused_at, turn.pause_until = state.now, state.now + interactions.timeout
    approvers = interactions.approver_groups if (pause.tools or pause.data) and not state.is_direct else ()
    state.post(PausePrompt(pause=pause, ref=turn.prompt_ref, approvers=approvers), note=turn.prompt_ref)
    state.audit("pause_opened", "approval" if pause.tools else "question", turn.requester)


def _is_refused(state: ThreadState, pause: Pause) -> bool:
    """Cancel the task if its pause cannot be put to this thread at all."""
    is_too_large = size(pause.model_dump_json()) > limits.PAUSE_BYTES
    if reason := "too large to store" if is_too_large else state.layout.cannot_show(pause):
        state.audit("pause_refused", "unusable", reason=head_bytes(reason, limits.AUDITED_REASON_BYTES))
        cancel(state, Outcome.PAUSE_UNUSABLE)
    elif not pause.tools and not state.binding.spec.interactions.ask_user:
        state.audit("pause_refused", "questions_off")
        cancel(state, Outcome.QUESTIONS_OFF)
    return state.turn.ending is not None


def _settle_unasked(state: ThreadState, pause: Pause, verdict: Verdict) -> None:
    if pause.tools:
        state.tell_once(_DENIALS[verdict][0])
        _decide(state, verdict)
    else:
        state.post(PausePrompt(pause=pause, ref=state.turn.prompt_ref, ending=sentences.PROMPT_CLOSED))
        state.audit("pause_refused", verdict)
        cancel(state, Outcome.NOBODY_MAY_ANSWER)


def _why_nobody_decides(state: ThreadState) -> Verdict | None:
    if _approvals_are_off(state):
        return Verdict.APPROVALS_OFF
    is_alone = state.is_direct and _is_self_approval(state, state.turn.requester)
    return Verdict.NO_APPROVER if is_alone or not state.turn.briefed.has_approver else None


def _approvals_are_off(state: ThreadState) -> bool:
    interactions = state.binding.spec.interactions
    return not interactions.tool_approvals or (state.is_direct and not interactions.approver_groups)


def _is_self_approval(state: ThreadState, user: str) -> bool:
    return state.turn.was_asked_by(user) and not state.binding.spec.interactions.allow_self_approval


def _answer_may_be_lost(state: ThreadState, pause: Pause) -> None:
    turn = state.turn
    turn.failures += 1
    if turn.answer is None:
        cancel(state, Outcome.QUESTION_TIMED_OUT)
    elif turn.failures < _LOOKS_AT_A_LOST_ANSWER:
        turn.retry_at = state.now + limits.AGENT_BACKOFF_FIRST
    elif pause.tools or pause.data:
        turn.answer = None
        cancel(state, Outcome.ANSWER_UNCONFIRMED)
    else:
        state.first_time(sentences.ANSWER_UNDELIVERED)
        state.tell(sentences.ANSWER_UNDELIVERED)
        _open(state, pause)


def _typed(state: ThreadState, pause: Pause, ask: Ask) -> None:
    state.more = True
    if pause.data and (not ask.may_approve or _is_self_approval(state, ask.author)):
        _refuse_reply(state, ask, PressRefusal.NOT_AN_APPROVER)
        sentence = sentences.NO_SELF_APPROVAL if ask.may_approve else sentences.ONLY_APPROVERS_ANSWER
        state.effects.append(Whisper(ask.author, sentence))
        return
    text = with_files(ask.text, ask.files)
    try:
        choices = typed_choices(pause, text)
    except InvalidAnswer as problem:
        _refuse_reply(state, ask, PressRefusal.INVALID_ANSWER)
        state.tell(str(problem))
        return
    state.remove(ask)
    state.session.take_in([ask.ts], Briefed())
    if pause.questions:
        _answered(state, ask.author, choices=choices, reply=ask)
    else:
        _answered(state, ask.author, text=without_author_lines(text), reply=ask)


def _answered(
    state: ThreadState, user: str, *, text: str = "", choices: Choices = (), reply: Ask | None = None
) -> None:
    turn = state.turn
    close_prompt(state, sentences.by("Answered", user), choices)
    turn.answer = Answer(message_id=derived_id(turn.prompt_ref), actor=Actor(id=user), text=text, choices=choices)
    turn.answer_files = reply.files if reply else ()
    state.audit("question_answered", "answered", user, requester=turn.requester, message=reply.ts if reply else "")
    state.save(state.session)


def _time_out(state: ThreadState, pause: Pause) -> None:
    if pause.tools:
        _decide(state, Verdict.TIMED_OUT)
        return
    close_prompt(state, sentences.NOT_ANSWERED_IN_TIME)
    if state.has_told(sentences.ANSWER_UNDELIVERED):  # it may have arrived after all, so look once more
        state.turn.move(Move.SEND)
        state.save(state.session)
    else:
        cancel(state, Outcome.QUESTION_TIMED_OUT)


def _decide(state: ThreadState, verdict: Verdict, user: str = "") -> None:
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
        tools=[tool.name for tool in turn.pause.tools],
        arguments_sha256=turn.pause.arguments_sha256,
    )
    state.effects.append(Count(Metric.APPROVALS, verdict))
    state.save(state.session)
    turn.unattended_denials = 0 if user else turn.unattended_denials + 1
    if turn.unattended_denials > limits.UNATTENDED_DENIALS:
        cancel(state, Outcome.DENIED_REPEATEDLY)


def _refuse_reply(state: ThreadState, ask: Ask, refusal: PressRefusal) -> None:
    backlog.leave_as_context(state, ask)
    state.audit("answer_refused", refusal, ask.author, message=ask.ts)


def _refuse(state: ThreadState, signal: Signal, refusal: PressRefusal, sentence: str = "") -> None:
    # An entry's id is a hash of its content, so without the press's own id two alike would be one.
    state.audit("press_refused", refusal, signal.user, action=signal.action.value, press=signal.id)
    state.effects.append(Whisper(signal.user, sentence or sentences.PRESS_REFUSALS[refusal]))

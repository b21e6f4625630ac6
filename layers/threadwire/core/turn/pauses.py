"""A task that waits for people: putting its pause to the thread, and taking the answer to a question."""

from threadwire.core.agents.messages import Actor, Answer, Pause
from threadwire.core.base import limits
from threadwire.core.base.ids import derived_id
from threadwire.core.base.text import head_bytes, size
from threadwire.core.chat import accounts, sentences
from threadwire.core.chat.answers import Choices, InvalidAnswer, pressed_choices, typed_choices
from threadwire.core.chat.buttons import Action, Press
from threadwire.core.chat.content import PausePrompt
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.outcomes import Outcome, PressRefusal, Verdict
from threadwire.core.thread.head import ANYONE
from threadwire.core.thread.rows import Ask, Signal
from threadwire.core.turn import approvals, backlog, sign_in
from threadwire.core.turn.briefing import with_files, without_author_lines
from threadwire.core.turn.endings import cancel, close_prompt
from threadwire.core.turn.events import CallKind, Start, Whisper
from threadwire.core.turn.replies import begin_pause, open_reply
from threadwire.core.turn.session import Briefed
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Move, Phase

# An agent can take a moment to leave the pause after an answer whose reply we lost.
_LOOKS_AT_A_LOST_ANSWER = 4
_RELEASED_A_STEP = 20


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
        else:
            sign_in.look_if_due(state)
    elif turn.pause.tools:
        state.first_time(f"{turn.prompt_ref}/{ask.author}")
        state.effects.append(Whisper(ask.author, sentences.USE_THE_BUTTONS))
    else:
        _typed(state, turn.pause, ask)


def open_question(state: ThreadState) -> Pause | None:
    turn = state.session.turn
    pause = turn.pause if turn and turn.phase is Phase.PAUSED else None
    # An agent's own sign-in may want a code pasted back, so a reply answers that too.
    return pause if pause and not pause.tools and (not pause.sign_in or pause.sign_in.is_agents_own) else None


def asking(state: ThreadState) -> str:
    """Whose plain reply answers the open question, if there is one."""
    if not open_question(state):
        return ""
    is_anybodys = state.turn.source != "person" or (state.head.opened_by == "alert" and not state.head.is_crowd(""))
    return state.turn.only_by or (ANYONE if is_anybodys else state.turn.requester)


def next_reply(state: ThreadState) -> Ask | None:
    """A reply that answers the open question or, under an approval, whose author must be pointed to the buttons."""
    turn = state.turn
    for ask in state.queued:
        if not _follows_the_prompt(state, ask) or ask.source != "person" or ask.rerun or ask.is_follow_up:
            continue
        if ask.names_agent and ask.handle != turn.handle:
            continue
        if turn.pause and turn.pause.tools:
            if not state.has_told(f"{turn.prompt_ref}/{ask.author}"):
                return ask
        elif _may_answer(state, ask):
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
        state.audit("message_withdrawn", "not_an_answer", ask.author, message=ask.ts)
    state.more |= len(unused) > _RELEASED_A_STEP


def pressed(state: ThreadState, signal: Signal) -> None:
    turn = state.session.turn
    pause = turn.pause if turn and turn.phase is Phase.PAUSED and turn.prompt_ref == signal.ref else None
    if not signal.ref:
        sign_in.signed_in(state, signal.user)
    elif not turn or not pause or signal.at > turn.pause_until or bool(pause.tools) == (signal.action is Action.SUBMIT):
        approvals.refuse(state, signal, PressRefusal.STALE)
    elif pause.tools:
        approvals.pressed(state, signal)
    elif turn.only_by not in ("", signal.user):
        approvals.refuse(state, signal, PressRefusal.NOT_THEIR_TURN, accounts.only_for(turn.only_by))
    elif pause.sign_in:
        sign_in.go_on(state)
    elif pause.data and approvals.is_self_approval(state, signal.user):
        approvals.refuse(state, signal, PressRefusal.SELF_APPROVAL)
    else:
        try:
            choices = pressed_choices(pause, Press.model_validate_json(signal.inputs))
        except InvalidAnswer as problem:
            approvals.refuse(state, signal, PressRefusal.INVALID_ANSWER, str(problem))
        else:
            _answered(state, signal.user, choices=choices)


def checked(state: ThreadState, waiting_on: Pause | None) -> None:
    """Send the answer only if the task still asks exactly what was shown."""
    turn = state.turn
    if turn.phase is Phase.PAUSED:
        sign_in.looked(state, waiting_on)
        return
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


def _may_answer(state: ThreadState, ask: Ask) -> bool:
    if not open_question(state) or state.turn.only_by not in ("", ask.author):
        return False
    return ask.mentions_us or ask.only_as_answer or asking(state) in (ANYONE, ask.author)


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
    if pause.sign_in:
        sign_in.begin(state, pause)
        return
    if _is_refused(state, pause):
        return
    begin_pause(state, pause)
    if (pause.tools or pause.data) and (verdict := approvals.why_nobody_decides(state)):
        _settle_unasked(state, pause, verdict)
        return
    turn.ask(state.now, interactions.timeout)
    turn.only_by = _only_by(state, pause)
    if turn.only_by and pause.tools:
        state.tell(accounts.needs_consent(turn.only_by))
    approvers = interactions.approver_groups if (pause.tools or pause.data) and not state.is_direct else ()
    state.post(PausePrompt(pause=pause, ref=turn.prompt_ref, approvers=approvers), note=turn.prompt_ref)
    state.audit("pause_opened", "approval" if pause.tools else "question", turn.requester)


def _only_by(state: ThreadState, pause: Pause) -> str:
    """Nobody else may steer a turn that can use a person's accounts."""
    route = state.route
    is_theirs = bool(route and (route.has_context_per_person or (route.is_personal and not pause.tools)))
    return pause.only_by or (state.turn.principal.person if is_theirs else "")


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
        approvals.deny_unasked(state, verdict)
    else:
        state.post(PausePrompt(pause=pause, ref=state.turn.prompt_ref, ending=sentences.PROMPT_CLOSED))
        state.audit("pause_refused", verdict)
        cancel(state, Outcome.NOBODY_MAY_ANSWER)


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
    if pause.data and (not ask.may_approve or approvals.is_self_approval(state, ask.author)):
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
        approvals.decide(state, Verdict.TIMED_OUT)
        return
    if pause.sign_in:
        sign_in.time_out(state)
        return
    close_prompt(state, sentences.NOT_ANSWERED_IN_TIME)
    if state.has_told(sentences.ANSWER_UNDELIVERED):  # it may have arrived after all, so look once more
        state.turn.move(Move.SEND)
        state.save(state.session)
    else:
        cancel(state, Outcome.QUESTION_TIMED_OUT)


def _refuse_reply(state: ThreadState, ask: Ask, refusal: PressRefusal) -> None:
    backlog.leave_as_context(state, ask)
    state.audit("answer_refused", refusal, ask.author, message=ask.ts)

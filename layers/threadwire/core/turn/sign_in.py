"""A turn that waits for its person to sign in. It holds no runner, and goes on by itself once they have."""

from threadwire.core.agents.messages import Actor, Answer, Pause, SignIn
from threadwire.core.base.ids import derived_id
from threadwire.core.chat import accounts
from threadwire.core.chat.buttons import Action, Button
from threadwire.core.chat.content import Notice
from threadwire.core.chat.outcomes import Outcome
from threadwire.core.chat.people import cleaned
from threadwire.core.turn.endings import cancel, close_prompt
from threadwire.core.turn.events import CallKind, Start, Whisper
from threadwire.core.turn.replies import begin_pause
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Move, Phase

_NEXT_LOOK = 20  # at the earliest: the look comes with the next sweep


def awaited(state: ThreadState) -> SignIn | None:
    turn = state.session.turn
    return turn.pause.sign_in if turn and turn.phase is Phase.PAUSED and turn.pause else None


def begin(state: ThreadState, pause: Pause) -> None:
    turn, link, user = state.turn, pause.sign_in, state.turn.principal.person
    if not (link and user):
        cancel(state, Outcome.AUTH_REQUIRED)
        return
    begin_pause(state, pause)
    turn.ask(state.now, state.binding.spec.interactions.timeout)
    turn.only_by, turn.failures, turn.retry_at = user, 0, state.now + _NEXT_LOOK
    state.audit("pause_opened", "sign_in", user)
    if turn.has_signed_in and not link.is_agents_own:  # the news overtook the agent's request
        go_on(state)
        return
    buttons = (Button(Action.SUBMIT, turn.prompt_ref, "Continue"),)
    state.post(Notice(sentence=accounts.waiting_for(user), buttons=buttons), note=turn.prompt_ref)
    host = cleaned(link.host).replace("`", "")
    state.effects.append(Whisper(user, accounts.sign_in(host, is_agents_own=link.is_agents_own), link.url))


def signed_in(state: ThreadState, user: str) -> None:
    turn, link = state.session.turn, awaited(state)
    if not turn or turn.principal.person != user:
        return
    if link and not link.is_agents_own:
        go_on(state)
    else:
        turn.has_signed_in = True
        state.save(state.session)


def go_on(state: ThreadState) -> None:
    """If they have not really signed in, the agent asks again, with a new link."""
    turn = state.turn
    close_prompt(state, accounts.GOING_ON)
    turn.has_signed_in = False
    turn.answer = Answer(message_id=derived_id(turn.prompt_ref), actor=Actor(id=turn.only_by), text=accounts.SIGNED_IN)
    state.save(state.session)


def time_out(state: ThreadState) -> None:
    close_prompt(state, accounts.GOING_ON)
    cancel(state, Outcome.QUESTION_TIMED_OUT, accounts.NOT_IN_TIME)


def look_if_due(state: ThreadState) -> None:
    """Nothing tells us when somebody has used an agent's own link, but its task may then go on unasked."""
    if (link := awaited(state)) and link.is_agents_own and not state.call and state.now >= state.turn.retry_at:
        state.turn.retry_at = state.now + _NEXT_LOOK
        state.save(state.session, urgent=False)
        state.start(Start(CallKind.CHECK))


def looked(state: ThreadState, waiting_on: Pause | None) -> None:
    if waiting_on != state.turn.pause:
        close_prompt(state, accounts.GOING_ON)
        state.turn.move(Move.WITHHOLD)
        state.save(state.session)

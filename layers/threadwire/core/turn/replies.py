"""The agent's reply: open while its turn writes it, then closed and left to the outbox."""

from threadwire.core.agents.messages import Pause
from threadwire.core.base import limits
from threadwire.core.chat import sentences
from threadwire.core.chat.content import Files, Notice, ReplyView
from threadwire.core.thread.posts import Post, Stage
from threadwire.core.turn import measuring
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Phase


def open_reply(state: ThreadState) -> Post:
    if reply := state.open_reply:
        return reply
    reply = state.new_post(state.turn.reply_ref)
    reply.is_open, reply.after_ts = True, state.turn.asks[-1]
    state.save(reply)
    return reply


def live_view(state: ThreadState) -> ReplyView:
    at_work = state.turn.phase in (Phase.SENDING, Phase.RUNNING, Phase.ANSWERING) and not state.turn.failing_since
    view = _view(state)
    view.stopping = stopping(state)
    view.progress = state.output.progress
    view.working = at_work and (state.is_resting or state.now - state.heard_at >= limits.WORKING_AFTER)
    return view


def stopping(state: ThreadState) -> str:
    """What the open reply says while its task is being cancelled."""
    return sentences.STOPPING if state.turn.ending else ""


def close_reply(
    state: ThreadState, *, ending: str = "", run_again: bool = False, votes: bool = False, goes_on: bool = False
) -> None:
    measuring.replied(state)
    reply = open_reply(state)
    view = _view(state)
    if goes_on:  # a call that waits for the pause gets its card in the next reply
        view.steps = tuple(step for step in view.steps if step.state != "running")
    view.running, view.ending, view.run_again, view.votes = False, ending, run_again, votes
    reply.reply, reply.output, reply.at = view, None, state.next_in_order()
    reply.move_to(Stage.PENDING)
    if reply.had_text and not view.text and reply.doubt_until:
        # The text died with an earlier runner and the agent cannot repeat it: the thread has the only copy.
        reply.kept, reply.unsure = len(reply.parts), True
    if not goes_on and not state.turn.ending and state.turn.source == "person":
        view.asker = state.turn.requester
    if run_again:
        reply.note = reply.id
    state.save(reply)
    if state.output.files:
        state.post(Files(files=tuple(state.output.files.values())))
    _end_status(state, reply, view)
    if state.route:
        _ping(state, view.text)


def begin_pause(state: ThreadState, pause: Pause) -> None:
    """Close the reply so far. What the agent writes after the pause is a new one."""
    turn = state.turn
    close_reply(state, goes_on=True)
    turn.shown, turn.segment, turn.extent = state.output.resumed(), turn.segment + 1, 0
    state.output = turn.shown.model_copy(deep=True)
    turn.pause, turn.answer, turn.only_by, turn.consented, turn.approver = pause, None, "", False, ""
    state.save(state.session)


def _end_status(state: ThreadState, reply: Post, view: ReplyView) -> None:
    """A notice such as "keeps trying" must not stay. An ending with nothing else to show takes its place."""
    turn = state.turn
    if not turn.has_status:
        return
    turn.has_status = False
    if view.ending and not (reply.note or reply.parts or reply.unsure or view.text or view.steps):
        reply.note = turn.status_ref
    else:
        state.post(Notice(sentence=sentences.WAIT_OVER), note=turn.status_ref)


def _view(state: ThreadState) -> ReplyView:
    view = ReplyView(ref=state.turn.reply_ref, text=state.output.text, steps=tuple(state.output.steps))
    if state.route:
        view.mode = state.binding.spec.chat.progress
    return view


def _ping(state: ThreadState, text: str) -> None:
    chat, pinged = state.binding.spec.chat, state.turn.pinged
    users = {mention.name: mention.user for mention in chat.mentions}
    for name in state.layout.names_addressed(text, users) if users else ():
        if users[name] not in pinged and len(pinged) < chat.max_mentions_per_turn:
            pinged.append(users[name])
            state.post(Notice(sentence=sentences.PING, users=(users[name],)))

"""Setting, ending and starting follow-ups."""

from collections.abc import Callable
from datetime import UTC, datetime

from threadwire.core.agents.port import Conversation
from threadwire.core.base import limits
from threadwire.core.base.edge import QueuedEvent
from threadwire.core.base.records import SHARDS, Delete, Key, sortable, thread_partition
from threadwire.core.base.text import counted
from threadwire.core.chat import sentences
from threadwire.core.chat.buttons import Action, Press
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.ids import ThreadId, ts_order
from threadwire.core.config import Binding
from threadwire.core.thread.grants import refuses_sharing
from threadwire.core.thread.head import Head, live_key
from threadwire.core.thread.rows import Ask, Correction, Signal
from threadwire.core.thread.switches import Switches
from threadwire.core.triggers.episodes import Decision
from threadwire.core.triggers.follow_ups import Agenda, End, FollowUp, FollowUps
from threadwire.core.triggers.later import Later, Refused, checked_wait, read_later
from threadwire.core.triggers.plan import Plan
from threadwire.core.triggers.rules import short_hash
from threadwire.core.turn.session import Session, Turn
from threadwire.usecases.base.channels import bindings_of
from threadwire.usecases.base.inbox import Change
from threadwire.usecases.base.permissions import refuses_action
from threadwire.usecases.base.services import Services
from threadwire.usecases.triggers.planning import carry_out

_NEW_PAUSE = 2 * limits.MINUTE  # so that two sweeps see it


def put_off(services: Services, head: Head, binding: Binding, ask: Ask) -> Change | None:
    """What to store in place of a person's `ask`, if that asks for later. It may change `head`."""
    if ask.only_as_answer or (head.asking and not ask.mentions_us):
        return None
    plan = Plan(services.store, services.runtime.now(), ask.correlation_id, speaker=binding)
    plan.adopt(head)
    try:
        if not (later := _read_later(services, ask)):
            return None
        Agenda.read(plan, ask.thread).add(short_hash(ask.message_id), ask, later)
    except Refused as refusal:
        Agenda.read(plan, ask.thread).tell_refusal(refusal)
    head.pass_over(ask.ts, ask.at)  # so it is context for the next turn, like all else that people see
    return Change(plan.rows, plan.writes)


def set_for_agent(
    services: Services, binding: Binding, conversation: Conversation, call_id: str, minutes: int, note: str
) -> str:
    """`@follow-up`. It returns what the model is told, and can be repeated for one call. Raises `Refused`."""

    def add(agenda: Agenda) -> FollowUp:
        plan, turn = agenda.plan, _turn_at_work(services, conversation)
        if known := agenda.find(id := short_hash(f"{turn.id}/{call_id}")):
            return known
        if plan.is_paused:
            raise Refused("An operator has paused this agent.")
        agenda.count_agents(turn.id, is_attended=turn.source == "person")
        # No person wrote it, so it gets nobody's credentials. Whoever led to it still counts as having asked.
        ask = Ask(thread=thread, at=plan.now, ts=turn.asks[0], source="bot", author=turn.requester, text=note)
        ask.address_to(binding)
        return agenda.add(id, ask, Later(note, [plan.now + checked_wait(minutes * limits.MINUTE)]))

    thread = ThreadId(conversation.thread)
    due = datetime.fromtimestamp(_change(services, thread, conversation.correlation_id, add, binding).due, UTC)
    return f"Set for {due:%Y-%m-%d %H:%M} UTC, and the thread has been told. You will then be sent your note."


def stop_follow_ups(services: Services, thread: ThreadId, user: str, ts: str, correlation_id: str) -> bool:
    """End those that were asked for before a Stop at `ts`. Call it once that is stored. False if there were none."""

    def stop(agenda: Agenda) -> int:
        stopped = agenda.those(lambda each: ts_order(each.ask.ts) < ts_order(ts))
        for follow_up in stopped:
            agenda.end(follow_up, End.STOPPED, user)
        return len(stopped)

    if count := _has_any(services, thread) and _change(services, thread, correlation_id, stop):
        services.chat.whisper(thread, user, f"You cancelled {counted(count, 'follow-up')}.")
    return bool(count)


def correct_follow_ups(services: Services, correction: Correction) -> None:
    """An edit or a deletion. Call it before that is stored: it can be repeated."""
    ends_thread = correction.is_deleted and correction.ts == correction.thread.root

    def correct(agenda: Agenda) -> None:
        for follow_up in agenda.those(lambda each: ends_thread or each.ask.ts == correction.ts):
            if correction.is_deleted:
                agenda.end(follow_up, End.WITHDRAWN)
            elif not follow_up.is_agents:
                _edit(services, agenda, follow_up, correction)

    if _has_any(services, correction.thread):
        _change(services, correction.thread, correction.correlation_id, correct)


def take_follow_up_press(services: Services, press: Press, correlation_id: str) -> None:
    """Cancel, Ask now or one of several times. The person has been found to be a member of the channel."""
    id, _, choice = press.ref.partition("/")
    is_open = False

    def fill(plan: Plan) -> None:
        nonlocal is_open
        plan.claim(f"{press.thread}/{press.user}/{press.action_ts}")
        agenda = Agenda.read(plan, press.thread)
        follow_up = agenda.find(id)
        is_open = follow_up is not None and agenda.press(follow_up, press.action, choice, press.user)

    if carry_out(services, None, correlation_id, fill).decision is not Decision.DUPLICATE and not is_open:
        services.chat.whisper(press.thread, press.user, sentences.STALE_BUTTON)


def take_due_follow_ups(services: Services, key: Key) -> None:
    def come_due(agenda: Agenda) -> None:
        head = agenda.plan.peek(thread)
        if agenda.stored.revision and (head.is_gone or not head.opened_by):
            agenda.plan.writes.append(Delete(agenda.stored))
            return
        for follow_up in list(agenda.stored.waiting):
            if isinstance(found := _binding_or_end(services, follow_up), End):
                agenda.end(follow_up, found)
            elif follow_up.due <= agenda.plan.now:
                agenda.come_due(follow_up)

    thread = ThreadId(key.pk.removeprefix(thread_partition("")))
    _change(services, thread, services.runtime.new_id(), come_due)


def end_paused_follow_ups(services: Services) -> None:
    """Before each sweep. It only tells the threads sooner: a follow-up is checked when it is due in any case."""
    now, store = services.runtime.now(), services.store
    if services.controls().paused and any(now - at < _NEW_PAUSE for at in Switches.read(store).paused_at.values()):
        for shard in range(SHARDS):
            for key in store.listed_keys("state", "due", str(shard), sortable(now + limits.FOLLOW_UP_WAIT_MAX)):
                if key.sk == FollowUps.key_of("").sk:
                    take_due_follow_ups(services, key)


def take_follow_up_posted(services: Services, queued: QueuedEvent) -> None:
    def start(agenda: Agenda) -> None:
        if not (follow_up := agenda.find(queued.payload["follow_up"])):
            return
        found = _binding_or_end(services, follow_up) if queued.payload["ts"] else End.FAILED
        if isinstance(found, End):
            agenda.end(follow_up, found)
        elif change := _what_has_changed(services, found, follow_up.ask):
            agenda.end(follow_up, change)
        else:
            agenda.start(follow_up, found, queued.payload["ts"])

    _change(services, ThreadId(queued.payload["thread"]), queued.correlation_id, start)


def _change[T](
    services: Services,
    thread: ThreadId,
    correlation_id: str,
    change: Callable[[Agenda], T],
    binding: Binding | None = None,
) -> T:
    results: list[T] = []
    carry_out(services, binding, correlation_id, lambda plan: results.append(change(Agenda.read(plan, thread))))
    return results[-1]


def _has_any(services: Services, thread: ThreadId) -> bool:
    stored = services.store.get(FollowUps, FollowUps.key_of(thread))
    return bool(stored and stored.waiting)


def _read_later(services: Services, ask: Ask) -> Later | None:
    def own_zone() -> str:
        try:
            return services.chat.person(ask.author, max_age=limits.GROUP_CACHE).time_zone
        except ChatError as error:
            if error.passes_by_itself:
                raise
            return ""

    return read_later(ask.text, ask.at, own_zone)


def _edit(services: Services, agenda: Agenda, follow_up: FollowUp, correction: Correction) -> None:
    ask = follow_up.ask.model_copy()
    correction.apply_to(ask)
    if follow_up.ask.mentions_us and not ask.mentions_us:
        agenda.end(follow_up, End.WITHDRAWN)
    elif ask != follow_up.ask:
        try:
            agenda.rewrite(follow_up, ask, _read_later(services, ask))
        except Refused as refusal:
            agenda.end(follow_up, End.WITHDRAWN)
            agenda.tell_refusal(refusal)


def _turn_at_work(services: Services, conversation: Conversation) -> Turn:
    """A Stop that is stored after the head was read fails the plan, and one that was stored before shows here."""
    signals = list(services.store.query([Signal], live_key(conversation.thread, "signal/")))
    session = services.store.get(Session, Session(thread=conversation.thread).key())
    if not (session and (turn := session.turn) and turn.correlation_id == conversation.correlation_id):
        raise Refused("Follow-ups work only in a thread.")
    if turn.ending or any(signal.action is Action.STOP for signal in signals):
        raise Refused("Someone has pressed Stop.")
    return turn


def _binding_or_end(services: Services, follow_up: FollowUp) -> Binding | End:
    bindings, switches = bindings_of(services, follow_up.ask.thread.channel), Switches.read(services.store)
    if not (binding := next((each for each in bindings if each.id == follow_up.ask.binding), None)):
        return End.NO_BINDING
    was_paused = binding.id in switches.paused or switches.paused_at.get(binding.id, 0) >= follow_up.ask.at
    return End.PAUSED if was_paused else binding


def _what_has_changed(services: Services, binding: Binding, ask: Ask) -> End | None:
    """Days may have passed, and a person's turn can act with their credentials."""
    chat, channel = services.chat, ask.thread.channel
    try:
        if refuses_sharing(binding) and not chat.is_direct(channel) and chat.channel(channel).is_shared:
            return End.NO_BINDING
        is_persons = ask.source == "person"
        refusal = is_persons and refuses_action(chat, services.runtime, binding, ask.author, channel, decides=False)
    except ChatError as error:
        if error.passes_by_itself:
            raise
        return End.FAILED
    return End.NOT_ALLOWED if refusal else None

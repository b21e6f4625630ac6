"""A thread as its runner holds it in memory, with the writes that would bring the table up to date."""

from collections.abc import Callable
from dataclasses import dataclass, field

from threadwire.core.agents.output import Output
from threadwire.core.base.audit import AuditEntry, Detail
from threadwire.core.base.ids import derived_id
from threadwire.core.base.records import Delete, Key, Record, Save, Write
from threadwire.core.chat.content import Content, Notice
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.port import Layout
from threadwire.core.config import Binding
from threadwire.core.thread.head import Head
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask, Correction, Row, Signal
from threadwire.core.turn.events import CallKind, Effect, HangUp, Start
from threadwire.core.turn.session import Session, Turn


@dataclass(frozen=True)
class Route:
    """Where the config sends a turn now."""

    binding: Binding
    pin: str
    session_idle: float | None = None
    picks_context: bool = False
    is_personal: bool = False  # something in it acts as the person who asks
    has_context_per_person: bool = False


@dataclass
class ThreadState:
    head: Head  # to read: only the lease writes it
    session: Session
    find_route: Callable[[str, str], Route | None]  # by a Binding's id and handle; None if it no longer serves here
    layout: Layout
    now: float
    route: Route | None = None  # of the turn under way, or else of the latest or next one
    is_direct: bool = False
    rows: dict[Key, Row] = field(default_factory=dict)
    output: Output = field(default_factory=Output)
    call: CallKind | None = None
    called_at: float = 0
    call_was_taken: bool = False  # the agent has named its task in answer to the latest call
    heard_at: float = 0  # when the reader last got something new
    leaving: bool = False  # the runner is about to hand over, so nothing new may start
    has_slot: bool = False  # without one it may only cancel a task or pass on a decision
    runners_are_short: bool = False
    writers: set[str] = field(default_factory=set)  # people seen in the thread, for the head
    more: bool = False  # a step left work for the next, to keep a transaction small
    writes: dict[Key, Write] = field(default_factory=dict)
    urgent: bool = False  # the writes must be stored before the chat shows anything that follows from them
    effects: list[Effect] = field(default_factory=list)

    @property
    def turn(self) -> Turn:
        assert self.session.turn
        return self.session.turn

    @property
    def binding(self) -> Binding:
        assert self.route
        return self.route.binding

    @property
    def asks(self) -> list[Ask]:
        spent = set(self.session.spent)
        asks = (row for row in self.rows.values() if isinstance(row, Ask) and row.ts not in spent)
        return sorted(asks, key=lambda ask: ts_order(ask.ts))

    @property
    def turn_asks(self) -> list[Ask]:
        running = set(self.turn.asks)
        return [ask for ask in self.asks if ask.ts in running]

    @property
    def queued(self) -> list[Ask]:
        running = set(self.session.turn.asks if self.session.turn else ())
        return [ask for ask in self.asks if ask.ts not in running]

    @property
    def signals(self) -> list[Signal]:
        return sorted((row for row in self.rows.values() if isinstance(row, Signal)), key=lambda signal: signal.at)

    @property
    def corrections(self) -> list[Correction]:
        found = (row for row in self.rows.values() if isinstance(row, Correction))
        return sorted(found, key=lambda correction: (correction.is_deleted, ts_order(correction.edit_ts)))

    @property
    def is_resting(self) -> bool:
        return bool(self.session.turn and self.session.turn.is_resting)

    @property
    def posts(self) -> list[Post]:
        return sorted((row for row in self.rows.values() if isinstance(row, Post)), key=lambda post: post.at)

    @property
    def open_reply(self) -> Post | None:
        return next((post for post in self.posts if post.is_open), None)

    @property
    def waits_for_chat(self) -> bool:
        """The next turn starts only once the last is in the thread, so that answers appear in order."""
        return any(post.is_pending for post in self.posts)

    @property
    def is_gone(self) -> bool:
        """The thread was deleted, so a new post would land in the channel itself."""
        return self.head.is_gone or self.session.is_gone

    def thread_is_gone(self) -> None:
        self.session.is_gone, self.more = True, True
        self.save(self.session)

    def save(self, record: Record, *, urgent: bool = True) -> None:
        if isinstance(record, Row):
            self.rows[record.key()] = record
        self.writes[record.key()] = Save(record)
        self.urgent |= urgent

    def remove(self, row: Row, *, urgent: bool = True) -> None:
        del self.rows[row.key()]
        if row.revision is None:
            self.writes.pop(row.key(), None)
        else:
            self.writes[row.key()] = Delete(row)
            self.urgent |= urgent

    def start(self, effect: Start) -> None:
        self.call, self.called_at, self.call_was_taken = effect.call, self.now, False
        self.effects.append(effect)

    def hang_up(self) -> None:
        if self.call:
            self.call = None
            self.effects.append(HangUp())

    def new_post(self, post_id: str) -> Post:
        turn = self.session.turn
        post = Post(thread=self.head.thread, id=post_id, at=self.next_in_order(), epoch=self.head.epoch)
        if turn:
            post.correlation_id = turn.correlation_id
        if turn and self.route:
            post.speak_for(self.binding)
        return post

    def next_in_order(self) -> float:
        return max([self.now, *(post.at + 0.001 for post in self.posts)])

    def post(self, content: Content, *, note: str = "") -> None:
        post = self.new_post(derived_id(self.head.thread, self.next_in_order(), content.model_dump_json()))
        post.content, post.note = content, note
        self.save(post)

    def tell(self, sentence: str) -> None:
        self.post(Notice(sentence=sentence))

    def tell_once(self, sentence: str) -> None:
        if self.first_time(sentence):
            self.tell(sentence)

    def tell_status(self, sentence: str) -> None:
        """Say why the turn is held up. It is one message, which is rewritten when that changes or is over."""
        if self.first_time(f"{self.turn.status_ref}/{sentence}"):
            self.turn.has_status = True
            self.post(Notice(sentence=sentence), note=self.turn.status_ref)

    def has_told(self, subject: str) -> bool:
        return derived_id(subject)[:8] in self.turn.told

    def first_time(self, subject: str) -> bool:
        if self.has_told(subject):
            return False
        self.turn.told.append(derived_id(subject)[:8])
        self.save(self.session)
        return True

    def audit(self, event: str, outcome: str = "", person: str = "", **details: Detail) -> None:
        turn = self.session.turn
        entry = AuditEntry(
            at=self.now,
            event=event,
            thread=self.head.thread,
            binding=(turn and turn.binding) or self.head.binding,
            person=person,
            outcome=outcome,
            correlation_id=turn.correlation_id if turn else "",
            details={"turn": turn.id, **details} if turn else details,
        )
        self.save(entry)

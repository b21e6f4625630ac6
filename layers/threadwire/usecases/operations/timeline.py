"""One thread's history and present state, with none of its text."""

from typing import NamedTuple

from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.ports import Store
from threadwire.core.base.records import Key, Record, thread_partition
from threadwire.core.thread.claims import Ignored
from threadwire.core.thread.head import Head, live_key
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask
from threadwire.core.turn.session import Session, Turn
from threadwire.usecases.operations.audit_log import thread_entries


class Timeline(NamedTuple):
    entries: list[AuditEntry]  # oldest first; each ignored message is among them
    head: Head | None
    turn: Turn | None
    queued: list[Ask]
    undelivered: list[Post]


def timeline(store: Store, thread: str) -> Timeline:
    ignored = store.query([Ignored], Key("state", thread_partition(thread), "ignored/"))
    entries = [*thread_entries(store, thread), *map(_as_entry, ignored)]
    kinds: list[type[Record]] = [Head, Session, Ask, Post]
    live = list(store.query(kinds, live_key(thread)))
    turn = next((record.turn for record in live if isinstance(record, Session)), None)
    return Timeline(
        entries=sorted(entries, key=lambda entry: entry.at),
        head=next((record for record in live if isinstance(record, Head)), None),
        turn=turn,
        queued=[ask for ask in live if isinstance(ask, Ask) and not (turn and ask.ts in turn.asks)],
        undelivered=[post for post in live if isinstance(post, Post) and post.is_pending],
    )


def _as_entry(ignored: Ignored) -> AuditEntry:
    details = {"message": ignored.ts}
    return AuditEntry(
        at=ignored.at, event="message_ignored", thread=ignored.thread, outcome=ignored.reason, details=dict(details)
    )

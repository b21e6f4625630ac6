"""One transaction's worth of decisions about an alert. Intake commits it, and a dry run only remembers it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from threadwire.core.base import limits
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.records import Delete, Key, Record, Save, Write
from threadwire.core.chat.content import Content
from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Binding
from threadwire.core.thread.claims import Claim, Ignored
from threadwire.core.thread.head import Head
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask, Row
from threadwire.core.triggers import posts
from threadwire.core.triggers.allowance import Allowance, Reason
from threadwire.core.triggers.episodes import Decision
from threadwire.core.triggers.records import Digest, Usage
from threadwire.core.triggers.rules import short_hash

R = TypeVar("R", bound=Record)


class Reader(Protocol):
    def get(self, kind: type[R], key: Key) -> R | None: ...


@dataclass
class Plan:
    store: Reader
    now: float
    correlation_id: str
    is_paused: bool = False

    heads: dict[str, Head] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    decision: Decision | None = None  # None for what is no news, or is decided later
    limit: Reason | None = None
    values: Mapping[str, str] = field(default_factory=dict)
    template_failed: bool = False
    _read: dict[str, Head] = field(default_factory=dict)

    def peek(self, thread: str) -> Head:
        if thread not in self._read:
            self._read[thread] = self.store.get(Head, Head.key_of(thread)) or Head(thread=thread)
        return self._read[thread]

    def head(self, thread: str) -> Head:
        """Unlike one that is peeked at, it is written with the plan."""
        return self.heads.setdefault(thread, self.peek(thread))

    def save(self, record: Record) -> None:
        self.writes.append(Save(record))

    def claim(self, *names: str) -> None:
        self.writes += [Save(Claim(name=name, at=self.now)) for name in names]

    def post(self, thread: str, content: Content, note: str = "") -> Post:
        self.head(thread)
        id = f"alert.{short_hash(f'{self.correlation_id}/{self.now}')}"
        post = Post(thread=thread, id=id, at=self.now, correlation_id=self.correlation_id, content=content, note=note)
        self.rows.append(post)
        return post

    def ask(
        self, binding: Binding, ask: Ask, allowance: Allowance, usage_id: str, noun: str, since: str = ""
    ) -> Decision:
        """Queue `ask` if the limits allow, and count it either way. Replies up to the ts `since` start no turn."""
        if self.is_paused:
            return Decision.PAUSED
        usage = self.store.get(Usage, Usage.key_of(usage_id)) or Usage(id=usage_id)
        self.limit = allowance.reached(usage.starts, self.now)
        if not self.limit:
            # An Ask stays until its turn has ended, by whichever runner, so a crash neither leaks a place nor frees it.
            usage.holders = allowance.still_running(usage.holders, self._is_unfinished)
            self.limit = "concurrency limit" if len(usage.holders) >= allowance.at_once else None
        if self.limit:
            fresh = Digest(id=usage_id, channel=ask.thread.channel, noun=noun, opened_at=self.now, window=allowance.per)
            self._count_stopped(fresh, self.limit)
            return Decision.LIMITED
        usage.starts = allowance.with_start(usage.starts, self.now)
        usage.holders.append((ask.thread, ask.ts))
        usage.keep_until = self.now + limits.TRIGGER_STARTS_KEPT + limits.PAUSE_TIMEOUT_MAX
        self.save(usage)
        head = self.head(ask.thread)
        if ask.opens:
            head.open(binding.id, ask.source, since or ask.ts)
        head.touch(binding.spec.session.thread_ttl, self.now)
        self.rows.append(ask)
        return Decision.STARTED

    def decided(self, decision: Decision, binding: Binding, thread: str, ts: str, trigger: int | None = None) -> None:
        """Put a decision on record, for the audit log and for `threadwire thread`."""
        self.decision = decision
        if decision is Decision.UNMATCHED:
            ignored = Ignored(thread=thread, ts=ts, at=self.now, reason=decision)
            self.writes.append(Save(ignored, overwrite=True))
            return
        details = {
            "message": ts,
            "trigger": trigger,
            "limit": self.limit,
            "template_failed": self.template_failed or None,
        }
        entry = AuditEntry(
            at=self.now,
            event="trigger_decided",
            thread=thread,
            binding=binding.id,
            outcome=decision,
            correlation_id=self.correlation_id,
            details={name: value for name, value in details.items() if value not in (None, "")},
        )
        self.save(entry)

    def close_digest(self, key: Key) -> None:
        if (digest := self.store.get(Digest, key)) and digest.due <= self.now:
            self._tell(digest)
            self.writes.append(Delete(digest))

    def _count_stopped(self, fresh: Digest, limit: Reason) -> None:
        digest = self.store.get(Digest, fresh.key()) or fresh
        if digest.due <= self.now:  # the sweep has not come round yet
            self._tell(digest)
            fresh.revision, digest = digest.revision, fresh
        digest.counts[limit] = digest.counts.get(limit, 0) + 1
        self.save(digest)

    def _tell(self, digest: Digest) -> None:
        self.post(ThreadId.of(digest.channel, f"digest-{short_hash(digest.id)}"), posts.digest_line(digest))

    def _is_unfinished(self, holder: tuple[str, str]) -> bool:
        return self.store.get(Ask, Ask.key_of(*holder)) is not None

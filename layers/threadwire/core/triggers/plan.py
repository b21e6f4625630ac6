"""One transaction's worth of decisions about an alert. Intake commits it, and a dry run only remembers it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from threadwire.core.base import limits
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.records import Delete, Key, Record, Save, Write
from threadwire.core.chat.content import Content, ThreadLink
from threadwire.core.chat.ids import ThreadId
from threadwire.core.chat.messages import ChatMessage
from threadwire.core.config import Binding
from threadwire.core.thread.claims import Claim, Ignored
from threadwire.core.thread.head import Head
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask, Row
from threadwire.core.triggers import posts
from threadwire.core.triggers.allowance import Allowance, Limit
from threadwire.core.triggers.episodes import Decision
from threadwire.core.triggers.records import CardPace, Digest, TriggerUsage
from threadwire.core.triggers.rules import short_hash

_MOMENT = 0.00001  # between the posts of one plan, which a thread shows in the order of their times


class RecordSource(Protocol):
    def get[R: Record](self, kind: type[R], key: Key) -> R | None: ...


class Quota(NamedTuple):
    """Limits, and the count that they apply to."""

    id: str
    allowance: Allowance
    noun: str  # what its digest counts


@dataclass
class Plan:
    store: RecordSource
    now: float
    correlation_id: str
    is_paused: bool = False
    speaker: Binding | None = None  # under whose name and icon its posts appear
    names_in: Callable[[ChatMessage], Mapping[str, str]] = lambda _: {}  # of the people and channels that it mentions

    heads: dict[str, Head] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    decision: Decision | None = None  # None for what is no news, or is decided later
    limit: Limit | None = None
    template_failed: bool = False
    _read: dict[str, Head] = field(default_factory=dict)

    def peek(self, thread: str) -> Head:
        if thread not in self._read:
            self._read[thread] = self.store.get(Head, Head.key_of(thread)) or Head(thread=thread)
        return self._read[thread]

    def head(self, thread: str) -> Head:
        """A head to change: unlike one from `peek`, it is written with the plan."""
        return self.heads.setdefault(thread, self.peek(thread))

    def adopt(self, head: Head) -> None:
        """For a plan that joins the transaction of whoever read `head`."""
        self._read[head.thread] = head

    def save(self, record: Record) -> None:
        if not any(write.record is record for write in self.writes):
            self.writes.append(Save(record))

    def claim(self, *names: str) -> None:
        self.writes += [Save(Claim(name=name, at=self.now)) for name in names]

    @property
    def claims(self) -> set[str]:
        return {write.record.name for write in self.writes if isinstance(write.record, Claim)}

    def post(self, thread: ThreadId, content: Content, note: str = "", *, at: float = 0) -> Post:
        """A later post with the same `note` rewrites this one. It waits until `at`."""
        self.head(thread)
        in_order = self.now + _MOMENT * sum(row.thread == thread for row in self.rows)
        id = f"alert.{short_hash(f'{self.correlation_id}/{in_order}')}"
        post = Post(thread=thread, id=id, at=in_order, correlation_id=self.correlation_id, content=content, note=note)
        post.retry_at = at if at > self.now else 0
        if self.speaker:
            post.speak_for(self.speaker)
        self.rows.append(post)
        return post

    def take_turn(self, line: str, a_minute: int) -> float:
        """When the next post of `line` may go. Unpaced, a storm would use up Slack's rates and delay every answer."""
        pace = self.store.get(CardPace, CardPace.key_of(line)) or CardPace(line=line)
        at = max(self.now, pace.turns[0] + limits.MINUTE) if len(pace.turns) >= a_minute else self.now
        pace.turns = [*pace.turns, at][-a_minute:]
        self.save(pace)
        return at

    def turns_taken(self, line: str) -> int:
        """In the last minute, with those that are yet to come."""
        pace = self.store.get(CardPace, CardPace.key_of(line))
        return sum(at > self.now - limits.MINUTE for at in pace.turns) if pace else 0

    def limit_reached(self, quota: Quota) -> Limit | None:
        return self._check(quota)[1]

    def start_if_allowed(
        self, binding: Binding, ask: Ask, quota: Quota, alert: tuple[str, str] | None = None, context_until: str = ""
    ) -> Decision:
        """Count `ask` as started or as stopped. `alert` is the id and the name under which a digest lists it."""
        if self.is_paused:
            return Decision.PAUSED
        usage, self.limit = self._check(quota)
        if self.limit:
            self._count_stopped(quota, self.limit, ask.thread, alert)
            return Decision.LIMITED
        usage.starts = quota.allowance.with_start(usage.starts, self.now)
        usage.holders.append((ask.thread, ask.ts))
        usage.keep_until = self.now + limits.TRIGGER_STARTS_KEPT + limits.PAUSE_TIMEOUT_MAX
        self.save(usage)
        self.start(binding, ask, context_until)
        return Decision.STARTED

    def start(self, binding: Binding, ask: Ask, context_until: str = "") -> None:
        """Replies up to the ts `context_until` were written before the agent was called in, and start no turn."""
        head = self.head(ask.thread)
        if ask.opens:
            head.open(binding.id, ask.source, context_until or ask.ts)
        head.touch(binding.spec.session.thread_ttl, self.now)
        head.binding = binding.id
        ask.address_to(binding)
        self.rows.append(ask)

    def decided(
        self,
        decision: Decision,
        binding: Binding,
        thread: str,
        ts: str,
        trigger: int | None = None,
        *,
        person: str = "",
    ) -> None:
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
            "template_failed": (self.template_failed and decision is Decision.STARTED) or None,
        }
        entry = AuditEntry(
            at=self.now,
            event="trigger_decided",
            thread=thread,
            binding=binding.id,
            person=person,
            outcome=decision,
            correlation_id=self.correlation_id,
            details={name: value for name, value in details.items() if value not in (None, "")},
        )
        self.save(entry)

    def close_digest(self, key: Key) -> None:
        if (digest := self.store.get(Digest, key)) and digest.due <= self.now:
            self._post_digest(digest)
            self.writes.append(Delete(digest))

    def _check(self, quota: Quota) -> tuple[TriggerUsage, Limit | None]:
        usage = self.store.get(TriggerUsage, TriggerUsage.key_of(quota.id)) or TriggerUsage(id=quota.id)
        if limit := quota.allowance.reached(usage.starts, self.now):
            return usage, limit
        # An Ask is stored until its turn has ended, so the count of running ones stays right through a crash.
        usage.holders = quota.allowance.still_running(usage.holders, self._is_unfinished)
        return usage, Limit.CONCURRENCY if len(usage.holders) >= quota.allowance.at_once else None

    def _count_stopped(self, quota: Quota, limit: Limit, thread: ThreadId, alert: tuple[str, str] | None) -> None:
        window = quota.allowance.per
        fresh = Digest(id=quota.id, channel=thread.channel, noun=quota.noun, opened_at=self.now, window=window)
        digest = self.store.get(Digest, fresh.key()) or fresh
        if digest.due <= self.now:  # the sweep has not come round yet
            self._post_digest(digest)
            fresh.revision, digest = digest.revision, fresh
        digest.counts[limit] = digest.counts.get(limit, 0) + 1
        digest.limits[limit] = quota.allowance.in_words(limit)
        if alert and (alert[0] in digest.alerts or len(digest.alerts) < limits.DIGEST_ALERTS):
            digest.alerts[alert[0]] = ThreadLink(alert[1] or quota.noun.capitalize(), thread)
        elif alert:
            digest.has_more = True
        self.save(digest)

    def _post_digest(self, digest: Digest) -> None:
        self.post(ThreadId.of(digest.channel, f"digest-{short_hash(digest.id)}"), posts.digest_notice(digest))

    def _is_unfinished(self, holder: tuple[str, str]) -> bool:
        return self.store.get(Ask, Ask.key_of(*holder)) is not None

"""A dry run: the plans that intake would make for some messages, kept in memory."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from threadwire.core.base.records import Key, Record, Save
from threadwire.core.chat.ids import ts_order
from threadwire.core.chat.messages import Incoming
from threadwire.core.config import Binding
from threadwire.core.slack.events import read_message
from threadwire.core.slack.people import Installation
from threadwire.core.slack.reading import Fields, message_fields
from threadwire.core.slack.requests import METADATA_TYPE, SUBTYPES_WITH_CONTENT
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask
from threadwire.core.triggers.cards import plan_alert, plan_posted
from threadwire.core.triggers.episodes import Decision
from threadwire.core.triggers.hooks import Hook, read_webhook
from threadwire.core.triggers.messages import plan_bot_message, plan_post
from threadwire.core.triggers.plan import Plan
from threadwire.core.triggers.rules import Match, Miss, first_match, for_bot, for_person
from threadwire.core.triggers.sources import Offer, first_taken, for_hooks, hook_of, offers_of_event


class Replayed(NamedTuple):
    ts: str
    sender: str
    decision: str  # a `Decision`, or `mention`, `no_trigger`, `reply` or `ours`
    limit: str | None
    trigger: int | None
    values: Mapping[str, str]
    misses: list[Miss]
    fields: Fields
    prompt: str | None


class _Memory:
    def __init__(self, duration: float) -> None:
        self.now = 0.0
        self.claims: set[str] = set()
        self._duration = duration
        self._records: dict[Key, Record] = {}

    def get[R: Record](self, kind: type[R], key: Key) -> R | None:
        record = self._records.get(key)
        if not isinstance(record, kind):
            return None
        gone_at = record.at + self._duration if isinstance(record, Ask) else record.expires_at()
        return record.model_copy(deep=True) if gone_at is None or self.now < gone_at else None

    def keep(self, plan: Plan) -> None:
        self.claims |= plan.claims
        saved = [write.record for write in plan.writes if isinstance(write, Save)]
        self._records |= {record.key(): record for record in [*plan.heads.values(), *plan.rows, *saved]}


def replay(
    binding: Binding, messages: Iterable[dict[str, Any]], us: Installation, duration: float
) -> Iterator[Replayed]:
    """Oldest first. Each investigation is taken to last `duration`."""
    memory, by_ts = _Memory(duration), {message["ts"]: message for message in messages}
    for ts in sorted(by_ts, key=ts_order):
        if by_ts[ts].get("subtype") in SUBTYPES_WITH_CONTENT:
            memory.now = float(ts)
            channel = binding.spec.chat.channel or ""
            incoming = Incoming(**vars(read_message(channel, by_ts[ts], us, False)), at=memory.now, correlation_id=ts)
            plan = Plan(memory, memory.now, ts)
            yield _replay_message(plan, incoming, binding)
            memory.keep(plan)


def replay_events(binding: Binding, payloads: Iterable[object], start: float, duration: float) -> Iterator[Replayed]:
    """Webhook bodies and AWS events, taken to arrive a second apart. Each card is taken to be posted at once."""
    memory = _Memory(duration)
    for number, payload in enumerate(payloads):
        memory.now = start + number
        ts, offers = f"{memory.now:.6f}", _offers(binding, payload)
        plan = Plan(memory, memory.now, ts)
        plan_alert(plan, binding, offers, memory.now)
        if plan.claims & memory.claims:
            plan = Plan(memory, memory.now, ts, decision=Decision.DUPLICATE)
        memory.keep(plan)
        for announce in [row.announce for row in plan.rows if isinstance(row, Post) and row.announce]:
            plan = Plan(memory, memory.now, f"{ts}/posted")
            plan_posted(plan, binding, announce | {"channel": binding.spec.chat.channel, "ts": ts})
            memory.keep(plan)
        found, alert = first_taken(offers)
        decision = str(plan.decision) if offers else "no_trigger"
        yield _replayed(plan, ts, "event", decision, found, alert.fields() if alert else message_fields({}))


def _offers(binding: Binding, payload: object) -> list[Offer]:
    try:
        if isinstance(payload, dict) and "detail-type" in payload:
            return offers_of_event(binding, payload, payload["account"])
        written = filter(None, (hook_of(binding, trigger) for trigger in binding.spec.chat.triggers))
        readings = read_webhook(list(map(Hook.loads, written)), payload)
    except ValueError, LookupError, TypeError, RecursionError:  # a file can hold anything
        return []
    return [Offer(for_hooks(binding, [hook.dumps() for hook in hooks]), alert) for hooks, alert in readings]


def _replay_message(plan: Plan, incoming: Incoming, binding: Binding) -> Replayed:
    triggers, fields, is_root = binding.spec.chat.triggers, message_fields(incoming.raw), incoming.is_root
    metadata = incoming.raw.get("metadata")
    is_ours = incoming.is_ours or (isinstance(metadata, dict) and metadata.get("event_type") == METADATA_TYPE)
    listening = for_bot(triggers, incoming.bot_id) if incoming.bot_id else for_person(triggers, incoming.mentions_us)
    found = first_match(listening if is_root and not is_ours else [], fields)
    if incoming.bot_id and not is_ours:
        plan_bot_message(plan, incoming, binding)
    elif isinstance(found, Match):
        plan_post(plan, incoming, binding, found)
    if is_ours:
        decision = "ours"
    elif plan.decision and (listening or incoming.mentions_us):
        decision = plan.decision
    elif incoming.mentions_us and not incoming.bot_id:
        decision = "mention"
    else:
        decision = "reply" if not is_root else "unmatched" if listening else "no_trigger"
    return _replayed(plan, incoming.ts, incoming.bot_id or incoming.user, decision, found, fields)


def _replayed(plan: Plan, ts: str, sender: str, decision: str, found: Match | list[Miss], fields: Fields) -> Replayed:
    match, misses = (found, []) if isinstance(found, Match) else (None, found)
    return Replayed(
        ts=ts,
        sender=sender,
        decision=decision,
        limit=plan.limit,
        trigger=match.position if match else None,
        values=match.values if match else {},
        misses=misses,
        fields=fields,
        prompt=next((row.text for row in plan.rows if isinstance(row, Ask)), None),
    )

"""Useful and Not useful: one vote for each person and answer, which the person's latest press decides."""

from collections import Counter, defaultdict
from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.metrics import Metric
from threadwire.core.base.ports import Store
from threadwire.core.chat import sentences
from threadwire.core.chat.buttons import Action, Press
from threadwire.core.chat.ids import ts_order
from threadwire.core.config import Binding
from threadwire.core.thread.head import Head
from threadwire.core.triggers.history import Investigation
from threadwire.core.triggers.plan import Plan
from threadwire.core.triggers.records import Vote
from threadwire.usecases.base.services import Services
from threadwire.usecases.triggers.planning import carry_out

OTHER = "other"


class Tally(NamedTuple):
    binding: str
    alert: str  # empty for answers that were about no named alert
    useful: int
    not_useful: int


def take_vote(services: Services, press: Press, head: Head, binding: Binding, at: float) -> None:
    """The voter has been found to be a member of the channel."""
    vote = Vote(
        person=press.user,
        thread=head.thread,
        answer=press.ref,
        binding=binding.id,
        alert_name=head.alert_name,
        useful=press.action is Action.USEFUL,
        pressed_ts=press.action_ts,
    )
    entry = AuditEntry(
        at=at,
        event="vote",
        thread=head.thread,
        binding=binding.id,
        person=press.user,
        outcome=press.action,
        details={"answer": press.ref},
    )
    is_news = False

    def fill(plan: Plan) -> None:
        nonlocal is_news
        earlier = plan.store.get(Vote, vote.key())
        if earlier and ts_order(earlier.pressed_ts) >= ts_order(vote.pressed_ts):
            return
        vote.revision = earlier.revision if earlier else None
        is_news = not earlier or earlier.useful != vote.useful
        plan.save(vote)
        plan.save(entry)
        if is_news and (investigation := plan.store.get(Investigation, Investigation.key_of(head.thread))):
            investigation.count_vote(vote.answer, useful=vote.useful, is_changed=earlier is not None)
            plan.save(investigation)

    if carry_out(services, None, "", fill).writes:
        if is_news:
            services.telemetry.count(Metric.VOTES, 1, {"Vote": press.action})
        services.chat.whisper(head.thread, press.user, sentences.VOTE_COUNTED)


def tallies(store: Store) -> list[Tally]:
    """For each Binding, the names with the most votes first. It reads the whole state table."""
    votes: defaultdict[str, list[Vote]] = defaultdict(list)
    for vote in store.scan([Vote], "state"):
        votes[vote.binding].append(vote)
    found = []
    for binding, cast in sorted(votes.items()):
        names = dict(Counter(sorted(vote.alert_name for vote in cast)).most_common(limits.VOTE_NAMES))
        counts = Counter((vote.alert_name if vote.alert_name in names else OTHER, vote.useful) for vote in cast)
        rows = (Tally(binding, name, counts[name, True], counts[name, False]) for name in names | {OTHER: 0})
        found += [row for row in rows if row.useful or row.not_useful]
    return found

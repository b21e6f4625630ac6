"""An alert that is not in Slack yet. Threadwire posts a card for it, and investigates once the card has a place."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from threadwire.core.base import limits
from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Binding, Trigger
from threadwire.core.thread.posts import Post
from threadwire.core.triggers import posts
from threadwire.core.triggers.episodes import Decision, Episode
from threadwire.core.triggers.incoming import Alert
from threadwire.core.triggers.plan import Plan
from threadwire.core.triggers.records import AlertState, CardPace
from threadwire.core.triggers.rules import Match, first_match, short_hash, trigger_id
from threadwire.core.triggers.story import Story, alert_id

Triggers = list[tuple[int, Trigger]]
_CARD = "card"
_INSTANT = 0.001


def for_hooks(binding: Binding, hooks: Sequence[Sequence[str]]) -> Triggers:
    """The triggers of these sources and token paths."""
    return [
        (position, trigger)
        for position, trigger in enumerate(binding.spec.chat.triggers)
        if trigger.token_secret_ref
        and [trigger.source, trigger.token_secret_ref.path(binding.metadata.namespace)] in hooks
    ]


def for_alarm(binding: Binding, name: str, account: str, own_account: str) -> Triggers:
    def is_named(pattern: str) -> bool:
        return fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))

    return [
        (position, trigger)
        for position, trigger in enumerate(binding.spec.chat.triggers)
        if trigger.source == "cloudwatch"
        and account in (trigger.alarms.accounts or [own_account])
        and any(map(is_named, trigger.alarms.names or ["*"]))
    ]


def plan_alert(plan: Plan, binding: Binding, triggers: Triggers, alert: Alert, received_at: float) -> None:
    match = first_match(triggers, alert.fields(), alert.values())
    if not isinstance(match, Match):
        plan.decision = Decision.UNMATCHED
        return
    story = Story.read(plan, binding, match.trigger, alert_id(binding, match.trigger, match.key))
    state, at = story.state, alert.at or _time_of(story.state, alert, received_at)
    plan.claim(f"{binding.id}/{plan.correlation_id if alert.may_recur else alert.digest}")
    if alert.may_recur and match.fires and _is_redelivered(state, alert, at):
        plan.decision = Decision.DUPLICATE
        return
    decision = story.decide(match.fires, at)
    story.advance(decision, at)
    if not match.fires:
        state.ended = alert.members
    if decision is Decision.STARTED:
        _post_card(story, match, alert)
        story.keep(tell=False)
        return
    is_latest = at >= max(state.episode.fired_at, state.episode.resolved_at)
    if decision is not Decision.CLOSE_UNKNOWN and is_latest and alert.digest != state.digest:
        if state.thread and state.shown_at <= plan.now:  # or else it joins the post or the edit that is waiting
            state.shown_at = _next_turn(plan, "edits", limits.CARD_EDITS_A_MINUTE)
        _show(story, alert)
        state.digest = alert.digest
    if decision is Decision.REPEAT and state.thread and not state.investigated:
        head = plan.peek(state.thread)  # what people said under the card meanwhile was not meant for the agent
        decision = story.investigate(match, alert.fields(), state.thread, since=head.opened_at or head.passed_over)
    story.keep(tell=decision in (Decision.REPEAT, Decision.CLOSED))
    thread = state.thread or state.card or ThreadId.of(str(binding.spec.chat.channel), "alerts")
    plan.decided(decision, binding, thread, "", match.position)


def plan_posted(plan: Plan, binding: Binding, posted: dict[str, Any]) -> None:
    """`posted` is the card's `announce`, with the `channel` and the `ts` that it got."""
    alert, card = Alert(**posted["alert"]), posted["card"]
    plan.claim(card)
    triggers = [(position, trigger) for position, trigger in enumerate(binding.spec.chat.triggers) if trigger.source]
    # The trigger that took it or, if a deploy has tuned that one, the first about the same alerts.
    for position, trigger in sorted(triggers, key=lambda entry: trigger_id(entry[1]) != posted["trigger"]):
        if alert_id(binding, trigger, posted["values"]["key"]) == posted["id"]:
            story = Story.read(plan, binding, trigger, posted["id"])
            if story.state.card == card:
                _place_card(story, Match(position, trigger, posted["values"]), alert, posted["channel"], posted["ts"])
                return
    # A deploy has changed the trigger, or Slack took so long that the alert has a newer card.
    plan.decided(Decision.ABANDONED, binding, card, posted["ts"])


def _post_card(story: Story, match: Match, alert: Alert) -> None:
    plan, state, binding = story.plan, story.state, story.binding
    name = f"alert-{short_hash(f'{state.id}/{state.episode.began_at}')}"
    state.card = ThreadId.of(str(binding.spec.chat.channel), name)
    state.thread, state.investigated, state.digest = "", False, alert.digest
    state.shown_at = _next_turn(plan, str(binding.spec.chat.channel), limits.CARDS_A_MINUTE)
    post = _show(story, alert if state.episode.is_open else alert.resolved())
    about = {"binding": binding.id, "id": state.id, "card": state.card, "trigger": trigger_id(match.trigger)}
    post.announce = about | {"alert": alert._asdict(), "values": dict(match.values)}


def _show(story: Story, alert: Alert) -> Post:
    plan, state = story.plan, story.state
    post = plan.post(state.card, posts.card(alert), _CARD)
    post.retry_at = state.shown_at if state.shown_at > plan.now else 0
    plan.head(state.card).keep_for(limits.ALERT_KEPT, plan.now)
    return post


def _next_turn(plan: Plan, line: str, a_minute: int) -> float:
    """Cards take turns, or a storm of them would use up Slack's rates and keep every answer waiting."""
    pace = plan.store.get(CardPace, CardPace.key_of(line)) or CardPace(line=line)
    at = max(plan.now, pace.turns[0] + limits.MINUTE) if len(pace.turns) >= a_minute else plan.now
    pace.turns = [*pace.turns, at][-a_minute:]
    plan.save(pace)
    return at


def _place_card(story: Story, match: Match, alert: Alert, channel: str, ts: str) -> None:
    state = story.state
    if not ts:  # Slack never took it, so the next fire tries a new one
        story.plan.decided(Decision.ABANDONED, story.binding, state.card, ts, match.position)
        state.episode, state.card = Episode(), ""
        story.keep(tell=False)
        return
    state.thread = ThreadId.of(channel, ts)
    decision = story.investigate(match, alert.fields(), state.thread)
    story.mark(state.thread, True, float(ts))
    story.keep(tell=True)
    story.plan.decided(decision, story.binding, state.thread, ts, match.position)


def _time_of(state: AlertState, alert: Alert, received_at: float) -> float:
    """A webhook has no time of its own. One that fires only what has just been resolved was sent before that."""
    episode = state.episode
    window = limits.EARLY_RESOLVE_KEPT if episode.began_at is None else limits.LATE_FIRE
    is_late = alert.fires and set(alert.members) <= set(state.ended) and received_at - episode.resolved_at < window
    return episode.resolved_at - _INSTANT if is_late else received_at


def _is_redelivered(state: AlertState, alert: Alert, at: float) -> bool:
    episode = state.episode
    if episode.began_at is None:
        return False
    return at < episode.resolved_at or (
        alert.digest == state.digest and at - episode.fired_at < limits.WEBHOOK_REDELIVERY
    )

"""An alert that is not in Slack yet. Threadwire posts a card for it, and investigates once Slack has the card."""

from collections.abc import Sequence
from typing import Any

from threadwire.core.base import limits
from threadwire.core.base.records import Delete
from threadwire.core.chat.content import AlertCard, CardImage
from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Binding
from threadwire.core.thread.posts import Post
from threadwire.core.triggers import groups, posts
from threadwire.core.triggers.alerts import Alert
from threadwire.core.triggers.allowance import Limit
from threadwire.core.triggers.episodes import Decision, Episode
from threadwire.core.triggers.plan import Plan
from threadwire.core.triggers.records import AlertState, HeldAlert
from threadwire.core.triggers.rules import Match, short_hash, trigger_id
from threadwire.core.triggers.sources import Offer, first_taken
from threadwire.core.triggers.updates import AlertUpdate, alert_id, alert_name

_INSTANT = 0.001
_EDITS = "edits"


def plan_alert(plan: Plan, binding: Binding, offers: Sequence[Offer], received_at: float) -> None:
    match, alert = first_taken(offers)
    if not (isinstance(match, Match) and alert):
        plan.decision = Decision.UNMATCHED
        return
    if alert.state and not match.fires:
        alert = alert.resolved()
    update = AlertUpdate.read(plan, binding, match.trigger, alert_id(binding, match.trigger, match.key))
    state, at = update.state, alert.at or _time_of(update.state, alert, received_at)
    plan.claim(f"{binding.id}/{plan.correlation_id if alert.may_recur else alert.digest}")
    if alert.may_recur and match.fires and _is_redelivered(state, alert, at):
        plan.decision = Decision.DUPLICATE
        return
    was_open, group = state.episode.is_open, _merged_group(update, match, alert, at)
    decision = update.decide(match.fires, at, has_eased=group.has_eased)
    update.advance(decision, at)
    state.reports, alert = group.reports, alert.with_others_firing(group.others_firing)
    if not match.fires:
        state.ended, state.ended_at = alert.members, at
    if decision is Decision.STARTED:
        _post_card(update, match, alert, at)
        update.save(with_note=False)
        return
    if state.episode.is_open and not was_open:
        update.tell_channel_of_refire(alert_name(match))
    decision = _update_card(update, match, alert, decision, at)
    update.save(with_note=decision in (Decision.REPEAT, Decision.CLOSED))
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
            update = AlertUpdate.read(plan, binding, trigger, posted["id"])
            if update.state.card == card:
                match = Match(position, trigger, posted["values"], alert.series)
                _card_posted(update, match, alert, posted["channel"], posted["ts"])
                return
    # A deploy has changed the trigger, or Slack took so long that the alert has a newer card.
    plan.decided(Decision.ABANDONED, binding, card, posted["ts"])


def plan_graph(plan: Plan, id: str, card: str, image: CardImage | None) -> None:
    """Without an `image`, the card stays as it is."""
    state = plan.store.get(AlertState, AlertState.key_of(id))
    if not (state and state.card == card and (shown := state.ungraphed_card)):
        return
    state.ungraphed_card = None
    # In a storm, the edits that Slack has room for are kept for cards that resolve.
    if image and plan.turns_taken(_EDITS) < limits.CARD_EDITS_A_MINUTE // 2:
        state.image = image
        edit_card(plan, state, shown)
    plan.save(state)


def edit_card(plan: Plan, state: AlertState, card: AlertCard, *, at_once: bool = False) -> None:
    """The caller saves `state`."""
    if state.ungraphed_card:
        state.ungraphed_card = card
    if state.thread and state.shown_at <= plan.now and not at_once:  # or else it joins the post or edit that waits
        state.shown_at = plan.take_turn(_EDITS, limits.CARD_EDITS_A_MINUTE)
    show_card(plan, state.card, card.model_copy(update={"image": state.image}), 0 if at_once else state.shown_at)


def show_card(plan: Plan, outbox: str, card: AlertCard, at: float = 0) -> Post:
    """Post the card of that outbox thread, or rewrite it."""
    plan.head(outbox).keep_for(limits.ALERT_KEPT, plan.now)
    return plan.post(ThreadId(outbox), card, "card", at=at)


def _merged_group(update: AlertUpdate, match: Match, alert: Alert, at: float) -> groups.MergedGroup:
    if not alert.group:
        return groups.MergedGroup([])
    known = update.state.reports if update.state.episode.is_open else []
    return groups.merge(known, alert.group, fires=match.fires, at=at, max_idle=match.trigger.thread.max_idle)


def _post_card(update: AlertUpdate, match: Match, alert: Alert, at: float) -> None:
    plan, state, channel = update.plan, update.state, str(update.binding.spec.chat.channel)
    state.card = ThreadId.of(channel, f"alert-{short_hash(f'{state.id}/{state.episode.began_at}')}")
    state.thread, state.investigated, state.digest, state.digest_at = "", False, alert.digest, at
    state.ungraphed_card = state.image = None
    state.shown_at = plan.take_turn(channel, limits.CARDS_A_MINUTE)
    # The limits decide once the card is posted. Saying now what they are likely to decide saves an edit.
    reason = _why_held(update, plan.limit_reached(update.quota))
    state.new_card = posts.held(posts.card(alert if state.episode.is_open else alert.resolved()), reason)
    about = {"binding": update.binding.id, "id": state.id, "card": state.card, "trigger": trigger_id(match.trigger)}
    post = show_card(plan, state.card, state.new_card, state.shown_at)
    post.announce = about | {"alert": alert._asdict(), "values": dict(match.values)}


def _card_posted(update: AlertUpdate, match: Match, alert: Alert, channel: str, ts: str) -> None:
    plan, state = update.plan, update.state
    shown = state.new_card or posts.card(alert if state.episode.is_open else alert.resolved())
    state.new_card = None
    if not ts:  # Slack never took it, so the next fire tries a new one
        plan.decided(Decision.ABANDONED, update.binding, state.card, ts, match.position)
        state.episode, state.card = Episode(), ""
        update.save(with_note=False)
        return
    ask = update.first_ask(match, alert.fields(), ThreadId.of(channel, ts))
    decision = update.investigate(match, ask)
    card = posts.held(shown, "" if state.investigated else shown.sentence or _why_held(update, plan.limit))
    if card != shown:
        edit_card(plan, state, card)
    state.ungraphed_card = card if alert.widget else None
    if not state.investigated:
        plan.save(HeldAlert(ask=ask, outbox=state.card, card=card))
    update.link_post(state.thread, True, float(ts))
    update.save(with_note=True)
    plan.decided(decision, update.binding, state.thread, ts, match.position)


def _update_card(update: AlertUpdate, match: Match, alert: Alert, decision: Decision, at: float) -> Decision:
    """Show what is new. A repeat of an alert that was not investigated asks the limits again, and has their answer."""
    plan, state = update.plan, update.state
    is_held = bool(state.thread) and not state.investigated
    held = plan.store.get(HeldAlert, HeldAlert.key_of(state.thread)) if is_held else None
    card = shown = held.card if held else state.new_card
    is_latest = at >= max(state.episode.fired_at, state.episode.resolved_at)
    if decision is not Decision.CLOSE_UNKNOWN and is_latest and alert.digest != state.digest:
        state.digest, state.digest_at = alert.digest, at
        card = posts.held(posts.card(alert), shown.sentence if shown else "")
    if is_held and decision is Decision.REPEAT:
        head, ask = plan.peek(state.thread), update.first_ask(match, alert.fields(), ThreadId(state.thread))
        if head.opened_by == "person":
            state.investigated = True
        else:
            decision = update.investigate(match, ask, context_until=head.opened_at or head.passed_over)
        card = card or posts.card(alert)
        card = posts.held(card, "" if state.investigated else card.sentence or _why_held(update, plan.limit))
        if not state.investigated:
            held = HeldAlert(ask=ask, outbox=state.card, card=card, revision=held.revision if held else None)
    if card and card != shown:
        edit_card(plan, state, card)
    if not state.thread:
        state.new_card = card
    elif held and state.investigated:
        plan.writes.append(Delete(held))
    elif held and card:
        plan.save(held.model_copy(update={"card": card}))
    return decision


def _why_held(update: AlertUpdate, limit: Limit | None) -> str:
    if update.plan.is_paused:
        return posts.HELD_BY_PAUSE
    return posts.held_by_limit(limit, update.quota.allowance) if limit else ""


def _time_of(state: AlertState, alert: Alert, received_at: float) -> float:
    """A webhook has no time of its own. One that fires only what has just been resolved was sent before that."""
    episode = state.episode
    window = limits.EARLY_RESOLVE_KEPT if episode.began_at is None else limits.LATE_FIRE
    is_late = _fires_what_ended(state, alert) and received_at - episode.resolved_at < window
    return episode.resolved_at - _INSTANT if is_late else received_at


def _fires_what_ended(state: AlertState, alert: Alert) -> bool:
    return alert.fires and bool(alert.members) and set(alert.members) <= set(state.ended)


def _is_redelivered(state: AlertState, alert: Alert, at: float) -> bool:
    episode = state.episode
    if episode.began_at is None:
        return False
    is_late = at < episode.resolved_at or (_fires_what_ended(state, alert) and at - state.ended_at < limits.LATE_FIRE)
    last_seen = max(episode.fired_at, state.digest_at)
    return is_late or (alert.digest == state.digest and at - last_seen < limits.WEBHOOK_REDELIVERY)

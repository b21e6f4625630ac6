"""What a message that is already in Slack does: a post can start an investigation, a reply or an edit cannot."""

import re

from threadwire.core.base import limits
from threadwire.core.chat.messages import Incoming
from threadwire.core.config import Binding, Trigger
from threadwire.core.slack.reading import Fields, message_fields
from threadwire.core.thread.rows import Ask
from threadwire.core.triggers.allowance import BOT_MENTIONS
from threadwire.core.triggers.episodes import Decision
from threadwire.core.triggers.plan import Plan, Quota
from threadwire.core.triggers.prompt import mention_prompt
from threadwire.core.triggers.records import AlertPost
from threadwire.core.triggers.rules import (
    Match,
    firing_count,
    first_match,
    for_bot,
    for_person,
    reply_fires,
    subject_id,
)
from threadwire.core.triggers.updates import AlertUpdate, alert_id


def plan_bot_message(plan: Plan, incoming: Incoming, binding: Binding) -> None:
    triggers, fields = for_bot(binding.spec.chat.triggers, incoming.bot_id), message_fields(incoming.raw)
    found = first_match(triggers, fields)
    match, is_root = found if isinstance(found, Match) else None, incoming.is_root
    if is_root and match and not incoming.is_edit:
        plan_post(plan, incoming, binding, match)
    elif triggers and is_root == incoming.is_edit:  # an edit of a post, or a new reply
        _follow_up(plan, incoming, binding, triggers, match, fields)
    if incoming.is_edit:
        return
    if not plan.decision and _is_a_mention(plan, incoming, binding):
        _mention(plan, incoming, binding)
    if is_root:
        if not plan.decision and any(trigger.from_ for trigger in binding.spec.chat.triggers):
            plan.decided(Decision.UNMATCHED, binding, incoming.thread, incoming.ts)
    elif plan.decision is not Decision.STARTED:
        _keep_as_context(plan, incoming)


def match_person_post(incoming: Incoming, binding: Binding) -> Match | None:
    listening = for_person(binding.spec.chat.triggers, incoming.mentions_us)
    found = first_match(listening, message_fields(incoming.raw)) if listening else None
    return found if isinstance(found, Match) else None


def plan_post(plan: Plan, incoming: Incoming, binding: Binding, match: Match) -> None:
    """A top-level message, by a bot or a person, that a trigger takes."""
    update, at = _update_for(plan, incoming, binding, match), float(incoming.ts)
    state, count = update.state, firing_count(match.trigger, message_fields(incoming.raw)) if match.fires else 0
    is_latest = at >= state.episode.fired_at
    decision = update.decide(match.fires, at, has_eased=is_latest and 0 < count < state.firing_count)
    if decision is Decision.REPEAT and not state.investigated:
        decision, update.goes_on = Decision.STARTED, True  # the limits are asked again, under this newer post
    update.advance(decision, at)
    if is_latest:
        state.firing_count = count
    if decision is Decision.STARTED:
        fields = message_fields(incoming.raw, plan.names_in(incoming))
        ask = update.first_ask(match, fields, incoming.thread, "" if incoming.bot_id else incoming.user)
        decision = update.investigate(match, ask)
    update.save(with_note=decision not in (Decision.CLOSE_UNKNOWN, Decision.EASED))
    update.link_post(incoming.thread, match.fires, at)
    plan.claim(*incoming.claims)
    plan.decided(decision, binding, incoming.thread, incoming.ts, match.position)


def _update_for(plan: Plan, incoming: Incoming, binding: Binding, match: Match) -> AlertUpdate:
    return AlertUpdate.read(
        plan, binding, match.trigger, alert_id(binding, match.trigger, match.key or incoming.thread)
    )


def _follow_up(
    plan: Plan,
    incoming: Incoming,
    binding: Binding,
    triggers: list[tuple[int, Trigger]],
    match: Match | None,
    fields: Fields,
) -> None:
    """A sender's reply under one of its posts, or its edit of one."""
    at = float(incoming.edit_ts or incoming.ts)
    post = plan.store.get(AlertPost, AlertPost.key_of(incoming.thread))
    known = [(position, trigger) for position, trigger in triggers if post and subject_id(trigger) == post.subject]
    if post and known and (incoming.is_edit or not (match and match.key)):
        position, update = known[0][0], AlertUpdate.read(plan, binding, known[0][1], post.alert)
    elif match and not (incoming.is_edit and at - float(incoming.ts) > limits.EARLY_RESOLVE_KEPT):
        position, update = match.position, _update_for(plan, incoming, binding, match)
    else:
        return
    fires = match.fires if match and incoming.is_edit else reply_fires(update.trigger, fields)
    if fires is None or (incoming.is_edit and not _is_news(update, incoming, post, fires, at)):
        return
    decision = update.decide(fires, at)
    if decision is Decision.STARTED:
        if not update.state.investigated:
            return
        decision = Decision.REPEAT
    was_open = update.state.episode.is_open
    update.advance(decision, at)
    if update.state.episode.is_open and not was_open:
        update.tell_channel_of_refire(plan.peek(incoming.thread).alert_name)
    update.save(with_note=decision is not Decision.CLOSE_UNKNOWN)
    plan.claim(f"{incoming.channel}/{incoming.edit_ts or incoming.ts}")
    plan.decided(decision, binding, incoming.thread, incoming.ts, position)


def _is_news(update: AlertUpdate, incoming: Incoming, post: AlertPost | None, fires: bool, at: float) -> bool:
    """Slack reports a message as changed for every reply under it, so only a change of its state counts."""
    if post is None:
        update.link_post(incoming.thread, fires, at)
        return not fires
    if at <= post.at:
        return False
    was_firing, post.fires, post.at = post.fires, fires, at
    update.plan.save(post)
    return fires != was_firing and not (fires and update.state.episode.is_open)


def _is_a_mention(plan: Plan, incoming: Incoming, binding: Binding) -> bool:
    chat = binding.spec.chat
    if not (incoming.bot_id and incoming.mentions_us) or chat.bot_mentions == "none":
        return False
    if chat.external_users == "deny" and incoming.may_be_external:
        return False
    head = plan.peek(incoming.thread)
    if head.opened_by:
        return not head.has_expired(binding.spec.session.thread_ttl, plan.now)
    return any(trigger.type == "mention" for trigger in chat.triggers)


def _mention(plan: Plan, incoming: Incoming, binding: Binding) -> None:
    names = plan.names_in(incoming)
    said = re.sub(r"(?<=[@#])\w+", lambda id: names.get(id[0], id[0]), incoming.said)
    ask = Ask(
        thread=incoming.thread,
        at=incoming.at,
        correlation_id=incoming.correlation_id,
        ts=incoming.ts,
        source="bot",
        text=mention_prompt({**message_fields(incoming.raw, names), "text": said}),
        opens=plan.peek(incoming.thread).opened_by is None,
        mentions_us=True,
    )
    decision = plan.start_if_allowed(binding, ask, Quota(f"{binding.id}/bots", BOT_MENTIONS, "bot mention"))
    plan.claim(*incoming.claims)
    plan.decided(decision, binding, incoming.thread, incoming.ts)


def _keep_as_context(plan: Plan, incoming: Incoming) -> None:
    if plan.peek(incoming.thread).opened_by:
        plan.head(incoming.thread).pass_over(incoming.ts, incoming.at)

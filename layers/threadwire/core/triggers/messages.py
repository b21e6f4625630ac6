"""What a message that is already in Slack does: a post can start an investigation, a reply or an edit only moves it."""

from threadwire.core.base import limits
from threadwire.core.chat.messages import Incoming
from threadwire.core.config import Binding, Trigger
from threadwire.core.slack.reading import Fields, message_fields
from threadwire.core.thread.rows import Ask
from threadwire.core.triggers.allowance import BOT_MENTIONS
from threadwire.core.triggers.episodes import Decision
from threadwire.core.triggers.plan import Plan
from threadwire.core.triggers.prompt import mention_prompt
from threadwire.core.triggers.records import AlertPost
from threadwire.core.triggers.rules import Match, first_match, for_bot, reply_fires, subject_id
from threadwire.core.triggers.story import Story, alert_id


def plan_bot_message(plan: Plan, incoming: Incoming, binding: Binding) -> None:
    triggers, fields = for_bot(binding.spec.chat.triggers, incoming.bot_id), message_fields(incoming.raw)
    found = first_match(triggers, fields)
    match, is_root = found if isinstance(found, Match) else None, incoming.ts == incoming.root
    if is_root and match and not incoming.is_edit:
        plan_post(plan, incoming, binding, match, fields)
    elif triggers and is_root == incoming.is_edit:
        _follow_up(plan, incoming, binding, triggers, match, fields)
    if incoming.is_edit:
        return
    if not plan.decision and _is_a_mention(plan, incoming, binding):
        _mention(plan, incoming, binding, fields)
    if is_root:
        if not plan.decision and any(trigger.from_ for trigger in binding.spec.chat.triggers):
            plan.decided(Decision.UNMATCHED, binding, incoming.thread, incoming.ts)
    elif plan.decision is not Decision.STARTED:
        _keep_as_context(plan, incoming)


def plan_post(plan: Plan, incoming: Incoming, binding: Binding, match: Match, fields: Fields) -> None:
    """A top-level message, by a bot or a person, that a trigger takes."""
    story, at = _story(plan, incoming, binding, match), float(incoming.ts)
    decision = story.decide(match.fires, at)
    if decision is Decision.STARTED:
        decision = story.investigate(match, fields, incoming.thread, "" if incoming.bot_id else incoming.user)
    if decision not in (Decision.LIMITED, Decision.PAUSED):
        story.advance(decision, at)
        story.keep(tell=decision is not Decision.CLOSE_UNKNOWN)
        story.mark(incoming.thread, match.fires, at)
    plan.values = match.values
    plan.claim(*incoming.claims)
    plan.decided(decision, binding, incoming.thread, incoming.ts, match.position)


def _story(plan: Plan, incoming: Incoming, binding: Binding, match: Match) -> Story:
    return Story.read(plan, binding, match.trigger, alert_id(binding, match.trigger, match.key or incoming.thread))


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
        position, story = known[0][0], Story.read(plan, binding, known[0][1], post.alert)
    elif match and not (incoming.is_edit and at - float(incoming.ts) > limits.EARLY_RESOLVE_KEPT):
        position, story = match.position, _story(plan, incoming, binding, match)
    else:
        return
    fires = match.fires if match and incoming.is_edit else reply_fires(story.trigger, fields)
    if fires is None or (incoming.is_edit and not _is_news(story, incoming, post, fires, at)):
        return
    decision = story.decide(fires, at)
    if decision is Decision.STARTED:
        if not story.state.investigated:
            return
        decision = Decision.REPEAT
    story.advance(decision, at)
    story.keep(tell=decision is not Decision.CLOSE_UNKNOWN)
    plan.claim(f"{incoming.channel}/{incoming.edit_ts or incoming.ts}")
    plan.decided(decision, binding, incoming.thread, incoming.ts, position)


def _is_news(story: Story, incoming: Incoming, post: AlertPost | None, fires: bool, at: float) -> bool:
    """Slack reports a message as changed for every reply under it, so only a change of its state counts."""
    if post is None:
        story.mark(incoming.thread, fires, at)
        return not fires
    if at <= post.at:
        return False
    was_firing, post.fires, post.at = post.fires, fires, at
    story.plan.save(post)
    return fires != was_firing and not (fires and story.state.episode.is_open)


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


def _mention(plan: Plan, incoming: Incoming, binding: Binding, fields: Fields) -> None:
    ask = Ask(
        thread=incoming.thread,
        at=incoming.at,
        correlation_id=incoming.correlation_id,
        ts=incoming.ts,
        source="bot",
        text=mention_prompt({**fields, "text": incoming.said}),
        opens=plan.peek(incoming.thread).opened_by is None,
        mentions_us=True,
    )
    decision = plan.ask(binding, ask, BOT_MENTIONS, f"{binding.id}/bots", "bot mention")
    plan.claim(*incoming.claims)
    plan.decided(decision, binding, incoming.thread, incoming.ts)


def _keep_as_context(plan: Plan, incoming: Incoming) -> None:
    if plan.peek(incoming.thread).opened_by:
        plan.head(incoming.thread).pass_over(incoming.ts, incoming.at)

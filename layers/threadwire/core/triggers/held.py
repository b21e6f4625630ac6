"""A person asks for the investigation of an alert that a limit or a pause held back. No limit applies to that."""

from threadwire.core.base.records import Delete
from threadwire.core.config import Binding
from threadwire.core.triggers import posts
from threadwire.core.triggers.cards import edit_card, show_card
from threadwire.core.triggers.episodes import Decision
from threadwire.core.triggers.plan import Plan
from threadwire.core.triggers.records import AlertPost, HeldAlert
from threadwire.core.triggers.rules import subject_id
from threadwire.core.triggers.updates import AlertUpdate


def plan_press(plan: Plan, binding: Binding, thread: str, user: str) -> None:
    """Investigate was pressed. The plan has no decision if there is nothing left to start."""
    held, head = plan.store.get(HeldAlert, HeldAlert.key_of(thread)), plan.peek(thread)
    if held and head.opened_by != "person":
        ask = held.ask.model_copy(update={"at": plan.now, "correlation_id": plan.correlation_id})
        plan.start(binding, ask, context_until=head.opened_at or head.passed_over)
        _requested(plan, binding, thread, user, held)


def plan_mention(plan: Plan, binding: Binding, thread: str, user: str) -> None:
    """A person has opened the thread with a mention. That turn is the investigation, so no other is started."""
    plan.claim(f"{thread}/requested")
    _requested(plan, binding, thread, user, plan.store.get(HeldAlert, HeldAlert.key_of(thread)))


def _requested(plan: Plan, binding: Binding, thread: str, user: str, held: HeldAlert | None) -> None:
    update = _update_of(plan, binding, thread)
    if held:
        if update and update.state.card == held.outbox:
            edit_card(plan, update.state, posts.requested(held.card, user), at_once=True)
            plan.save(update.state)
        else:
            show_card(plan, held.outbox, posts.requested(held.card, user))
        plan.writes.append(Delete(held))
    if update and update.state.episode.began_at is not None and not update.state.investigated:
        state = update.state
        if not state.card or state.thread == thread:  # or else the alert has a newer card
            state.thread, state.investigated = thread, True
            update.save(with_note=True)
    plan.decided(Decision.REQUESTED, binding, thread, "", person=user)


def _update_of(plan: Plan, binding: Binding, thread: str) -> AlertUpdate | None:
    post = plan.store.get(AlertPost, AlertPost.key_of(thread))
    for trigger in binding.spec.chat.triggers:
        if post and subject_id(trigger) == post.subject:
            return AlertUpdate.read(plan, binding, trigger, post.alert)
    return None

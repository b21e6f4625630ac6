"""What one message does to one alert: its episode, the investigation that it starts, and the notes in its thread."""

from dataclasses import dataclass
from typing import Self

from threadwire.core.base import limits
from threadwire.core.base.redact import redact
from threadwire.core.base.text import cut, one_line
from threadwire.core.chat.content import ThreadLink
from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Binding, Trigger
from threadwire.core.slack.reading import Fields
from threadwire.core.thread.rows import Ask
from threadwire.core.triggers import history, posts
from threadwire.core.triggers.allowance import Allowance
from threadwire.core.triggers.episodes import Decision, Episode
from threadwire.core.triggers.plan import Plan, Quota, RecordSource
from threadwire.core.triggers.prompt import first_prompt
from threadwire.core.triggers.records import AlertPost, AlertState
from threadwire.core.triggers.rules import Match, short_hash, subject_id, trigger_id


def alert_id(binding: Binding, trigger: Trigger, key: str) -> str:
    return f"{binding.id}/{subject_id(trigger)}/{short_hash(key)}"


def alert_name(match: Match) -> str:
    return cut(one_line(redact(match.name)), limits.ALERT_NAME_UNITS, "…")


@dataclass
class AlertUpdate:
    """Changes `state` in memory, and adds to `plan` whatever must be stored or posted."""

    plan: Plan
    binding: Binding
    trigger: Trigger
    state: AlertState
    goes_on: bool = False  # its new episode is only a new try at investigating the same firing

    @classmethod
    def read(cls, plan: Plan, binding: Binding, trigger: Trigger, id: str) -> Self:
        return cls(plan, binding, trigger, plan.store.get(AlertState, AlertState.key_of(id)) or AlertState(id=id))

    @property
    def quota(self) -> Quota:
        noun = "message" if self.trigger.type == "personMessage" else "alert message"
        return Quota(f"{self.binding.id}/{trigger_id(self.trigger)}", Allowance.of(self.trigger.limits), noun)

    def decide(self, fires: bool, at: float, *, has_eased: bool = False) -> Decision:
        episode = self.state.episode
        if has_eased and episode.is_open:
            return Decision.EASED
        return episode.decide(fires, at, self.trigger.thread)

    def advance(self, decision: Decision, at: float) -> None:
        self.state.episode = self.state.episode.after(decision, at)

    def first_ask(self, match: Match, fields: Fields, thread: ThreadId, author: str = "") -> Ask:
        """The investigation of the first message of `thread`."""
        assert thread.root
        prompt = first_prompt(self.trigger, match.values, fields, thread.channel, thread.root)
        self.plan.template_failed = prompt.template_failed
        return Ask(
            thread=thread,
            at=self.plan.now,
            correlation_id=self.plan.correlation_id,
            ts=thread.root,
            source="alert",
            author=author,
            text=prompt.text,
            opens=True,
            variables=prompt.safe_values,
        )

    def investigate(self, match: Match, ask: Ask, *, context_until: str = "") -> Decision:
        """Start `ask` if the limits allow. If they do not, a person can still ask for it in its thread."""
        plan, name = self.plan, alert_name(match)
        decision = plan.start_if_allowed(self.binding, ask, self.quota, (self.state.id, name), context_until)
        head = plan.head(ask.thread)
        head.alert_name = name
        self.state.investigated = decision is Decision.STARTED
        if not self.state.investigated:
            head.held_alert, head.binding = True, head.binding or self.binding.id
            head.keep_for(limits.HELD_ALERT_KEPT, plan.now)
        elif ask.author:
            head.note_person(ask.author)
        self.state.thread, self.state.history = ask.thread, history.history_id(self.binding, match, ask.thread.channel)
        return decision

    def tell_channel_of_refire(self, name: str) -> None:
        """For a resolved alert that fires again with no new message, which nobody would notice in an old thread."""
        plan, state = self.plan, self.state
        if not state.thread or state.refire_told_at > plan.now:  # its card, or such a notice, is about to be posted
            return
        thread = ThreadId(state.thread)
        turn = plan.take_turn(thread.channel, limits.CARDS_A_MINUTE)
        state.refire_told_at = max(turn, state.refire_told_at + limits.REFIRE_NOTICE_GAP)
        notice = posts.refire_notice(state.episode, ThreadLink(name or "The alert", thread))
        plan.post(ThreadId.of(thread.channel, f"refire-{short_hash(state.id)}"), notice, at=state.refire_told_at)

    def save(self, *, with_note: bool) -> None:
        state = self.state
        history.remember(self.plan, state, goes_on=self.goes_on)
        if with_note and state.investigated:
            state.episode = state.episode.noted()
            if state.episode.notes:
                self.plan.post(ThreadId(state.thread), posts.note(state.episode), f"alert.{state.episode.notes}")
        awaits_card = state.card and not state.thread
        kept = max(state.episode.kept_for(self.trigger.thread), limits.POST_KEPT if awaits_card else 0)
        state.keep_until = self.plan.now + kept
        self.plan.save(state)

    def link_post(self, thread: str, fires: bool, at: float) -> None:
        """Record that the first message of `thread` is about this alert, unless an edit of it has already done so."""
        if not self.plan.store.get(AlertPost, AlertPost.key_of(thread)):
            subject = subject_id(self.trigger)
            self.plan.save(AlertPost(thread=thread, subject=subject, alert=self.state.id, fires=fires, at=at))


def episode_of(store: RecordSource, thread: str) -> Episode | None:
    """How the alert that a thread is about stands now. None if there is none, or it has moved to a newer thread."""
    post = store.get(AlertPost, AlertPost.key_of(thread))
    state = store.get(AlertState, AlertState.key_of(post.alert)) if post else None
    return state.episode if state and state.thread == thread else None

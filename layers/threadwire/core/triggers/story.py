"""Moving one alert's episode on: the investigation that it starts, and the notes in its thread."""

from dataclasses import dataclass

from threadwire.core.base import limits
from threadwire.core.base.redact import redact
from threadwire.core.base.text import cut, one_line
from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Binding, Trigger
from threadwire.core.slack.reading import Fields
from threadwire.core.thread.rows import Ask
from threadwire.core.triggers import posts
from threadwire.core.triggers.allowance import Allowance
from threadwire.core.triggers.episodes import Decision, Episode
from threadwire.core.triggers.plan import Plan, Reader
from threadwire.core.triggers.prompt import first_prompt
from threadwire.core.triggers.records import AlertPost, AlertState
from threadwire.core.triggers.rules import Match, short_hash, subject_id, trigger_id


def alert_id(binding: Binding, trigger: Trigger, key: str) -> str:
    return f"{binding.id}/{subject_id(trigger)}/{short_hash(key)}"


@dataclass
class Story:
    plan: Plan
    binding: Binding
    trigger: Trigger
    state: AlertState

    @classmethod
    def read(cls, plan: Plan, binding: Binding, trigger: Trigger, id: str) -> "Story":
        return cls(plan, binding, trigger, plan.store.get(AlertState, AlertState.key_of(id)) or AlertState(id=id))

    def decide(self, fires: bool, at: float) -> Decision:
        return self.state.episode.decide(fires, at, self.trigger.thread)

    def investigate(self, match: Match, fields: Fields, thread: str, author: str = "", since: str = "") -> Decision:
        """Under the top-level message of `thread`, if the limits allow."""
        plan, channel, ts = self.plan, ThreadId(thread).channel, ThreadId(thread).root
        assert ts
        prompt = first_prompt(self.trigger, match.values, fields, channel, ts)
        ask = Ask(
            thread=thread,
            at=plan.now,
            correlation_id=plan.correlation_id,
            ts=ts,
            source="alert",
            author=author,
            text=prompt.text,
            opens=True,
            variables=prompt.safe_values,
        )
        usage_id, noun = f"{self.binding.id}/{trigger_id(self.trigger)}", "message" if author else "alert message"
        decision = plan.ask(self.binding, ask, Allowance.of(self.trigger.limits), usage_id, noun, since)
        if decision is Decision.STARTED:
            head = plan.head(thread)
            head.alert_name = cut(one_line(redact(match.name)), limits.ALERT_NAME_UNITS, "…")
            if author:
                head.note_person(author)
            self.state.thread, self.state.investigated = thread, True
            plan.template_failed = prompt.template_failed
        return decision

    def advance(self, decision: Decision, at: float) -> None:
        self.state.episode = self.state.episode.after(decision, at)

    def keep(self, *, tell: bool) -> None:
        """Store the episode and, with `tell`, bring its note up to date."""
        state = self.state
        if tell and state.investigated:
            state.episode = state.episode.noted()
            if state.episode.notes:
                self.plan.post(state.thread, posts.note(state.episode), note=f"alert.{state.episode.notes}")
        awaits_card = state.card and not state.thread
        kept = max(state.episode.kept_for(self.trigger.thread), limits.POST_KEPT if awaits_card else 0)
        state.keep_until = self.plan.now + kept
        self.plan.save(state)

    def mark(self, thread: str, fires: bool, at: float) -> None:
        """Note that the top-level message of `thread` is about this alert, unless an edit of it came first."""
        if not self.plan.store.get(AlertPost, AlertPost.key_of(thread)):
            subject = subject_id(self.trigger)
            self.plan.save(AlertPost(thread=thread, subject=subject, alert=self.state.id, fires=fires, at=at))


def episode_of(store: Reader, thread: str) -> Episode | None:
    """How the alert that a thread is about stands now. None if there is none, or it has moved to a newer thread."""
    post = store.get(AlertPost, AlertPost.key_of(thread))
    state = store.get(AlertState, AlertState.key_of(post.alert)) if post else None
    return state.episode if state and state.thread == thread else None

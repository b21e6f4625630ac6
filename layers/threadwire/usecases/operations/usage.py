"""Reading back what agents read: for one thread, or for one agent over time."""

from itertools import islice

from threadwire.core.agents.measurement import Measurement, TurnMeasurement
from threadwire.core.base import limits
from threadwire.core.base.ports import Json, Store
from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Binding, Config
from threadwire.core.config.agent import Agent
from threadwire.core.usage import views

PERIODS = (7, 30)  # days


def subjects(config: Config) -> list[str]:
    """What is measured: each hosted Agent, and each Binding of an A2A agent."""
    remote = (binding for binding in config.bindings() if binding.spec.agent.backend_ref)
    return [f"{each.kind}/{each.id}" for each in (*config.resources(Agent), *remote)]


def what_the_agent_knew(store: Store, thread: str) -> list[Json]:
    """One for each conversation: a thread has more after a fresh start, and one for each task of a hosted child."""
    turns = list(store.query([TurnMeasurement], TurnMeasurement.of_thread(thread)))
    found = sorted(store.query([Measurement], Measurement.of_thread(thread)), key=lambda each: each.started)
    return [views.knew(each, [turn for turn in turns if turn.conversation == each.conversation]) for each in found]


def what_it_reads(store: Store, subject: str, days: int, now: float, binding: Binding | None = None) -> Json:
    """With `binding`, only the conversations that a hosted Agent had for that Binding."""
    # Other Bindings' conversations are read and passed over, so the query can have no limit of its own then.
    most = None if binding else limits.SUMMED_CONVERSATIONS
    listed = store.query([Measurement], Measurement.of_subject(subject), newest_first=True, limit=most)
    latest = islice((each for each in listed if not binding or _belongs(each, binding)), limits.SUMMED_CONVERSATIONS)
    name = f"{subject} for Binding/{binding.id}" if binding else subject
    return views.reads(name, days, [each for each in latest if each.updated >= now - days * limits.DAY])


def tools_in_every_request(
    store: Store, config: Config, subject: str, days: int, now: float, binding: Binding | None = None
) -> Json | None:
    """None for an A2A agent, whose tools Threadwire cannot see."""
    agent = config.resource(Agent, subject.removeprefix("Agent/"))
    return views.tools(config, agent, what_it_reads(store, subject, days, now, binding)) if agent else None


def _belongs(measurement: Measurement, binding: Binding) -> bool:
    """Format 1 stored no Binding, so there the thread's channel decides."""
    if measurement.binding:
        return measurement.binding == binding.id
    return ThreadId(measurement.thread).channel in binding.spec.chat.channel_ids

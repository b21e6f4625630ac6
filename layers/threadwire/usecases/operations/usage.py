"""Reading back what agents read: for one thread, or for one agent over time."""

from threadwire.core.agents.measurement import Measurement
from threadwire.core.base import limits
from threadwire.core.base.ports import Json, Store
from threadwire.core.config import Config
from threadwire.core.config.agent import Agent
from threadwire.core.usage import views

PERIODS = (7, 30)  # days


def subjects(config: Config) -> list[str]:
    """What is measured: each hosted Agent, and each Binding of an A2A agent."""
    remote = (binding for binding in config.bindings() if binding.spec.agent.backend_ref)
    return [f"{each.kind}/{each.id}" for each in (*config.resources(Agent), *remote)]


def what_the_agent_knew(store: Store, thread: str) -> list[Json]:
    """One for each conversation: a thread has more after a fresh start, and one for each task of a hosted child."""
    found = store.query([Measurement], Measurement.of_thread(thread))
    return [views.knew(each) for each in sorted(found, key=lambda each: each.started)]


def what_it_reads(store: Store, subject: str, days: int, now: float) -> Json:
    latest = store.query(
        [Measurement], Measurement.of_subject(subject), newest_first=True, limit=limits.SUMMED_CONVERSATIONS
    )
    return views.reads(subject, days, [each for each in latest if each.updated >= now - days * limits.DAY])


def tools_in_every_request(store: Store, config: Config, subject: str, days: int, now: float) -> Json | None:
    """None for an A2A agent, whose tools Threadwire cannot see."""
    agent = config.resource(Agent, subject.removeprefix("Agent/"))
    return views.tools(config, agent, what_it_reads(store, subject, days, now)) if agent else None

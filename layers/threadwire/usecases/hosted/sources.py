"""Looking up, all at once, what a turn's requests hold besides the conversation. One that fails is left out."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from threadwire.core.agents.measurement import Note
from threadwire.core.base import limits
from threadwire.core.base.ports import Job
from threadwire.core.hosted.lookups import Sources
from threadwire.core.hosted.team import library_tools
from threadwire.core.hosted.transcript import HostedSession
from threadwire.usecases.hosted import knowledge, memories, screen
from threadwire.usecases.hosted.assignment import Assignment
from threadwire.usecases.hosted.model_calls import OverLimit
from threadwire.usecases.hosted.toolbox import Listing, Offer, listing, listing_for, live_uses, offered


class Gathered(NamedTuple):
    sources: Sources
    offers: dict[str, Offer]


class _Fetches:
    def __init__(self, assignment: Assignment, session: HostedSession) -> None:
        self._assignment, self._session = assignment, session
        self._runtime = assignment.services.runtime
        self._jobs: list[Job] = []

    def start[T](self, note: Note, fetch: Callable[[], T]) -> Callable[[], T | None]:
        """Returns what to call, after `finish`, for the result. That is None if the look-up failed or is late."""
        outcome: list[T | Exception] = []

        def work() -> None:
            try:
                outcome.append(fetch())
            except Exception as error:
                outcome.append(error)

        def found() -> T | None:
            result = outcome[0] if outcome else TimeoutError()
            if not isinstance(result, Exception):
                return result
            self._assignment.log(note.value, result)
            self._session.measurement.note(note)
            return None

        self._jobs.append(self._runtime.spawn(work))
        return found

    def finish(self) -> None:
        deadline = self._runtime.now() + limits.SOURCE_TIME
        for job in self._jobs:
            job.join(max(deadline - self._runtime.now(), 0))


def gather(assignment: Assignment, session: HostedSession) -> Gathered:
    host, config, agent, run = assignment.host, assignment.config, assignment.agent, session.run
    tools, fetches = library_tools(config, agent), _Fetches(assignment, session)
    start = fetches.start
    remembers = agent.spec.memory.enabled and run.person
    memory = start(Note.MEMORY_UNREAD, partial(memories.recall, assignment, run.person)) if remembers else None
    views = [] if assignment.is_child else [screen.channel, screen.alert]
    seen = [start(Note.SCREEN_UNREAD, partial(view, assignment)) for view in views]
    passages = start(Note.KNOWLEDGE_UNREAD, partial(knowledge.passages, host, agent, run.words))
    servers = {
        tool.id: start(Note.TOOLS_UNLISTED, partial(listing_for, assignment, tool)) for tool in tools if tool.spec.mcp
    }
    fetches.finish()

    library = {
        tool.id: (servers[tool.id]() or Listing()) if tool.spec.mcp else listing(host, agent, tool) for tool in tools
    }
    for id, listed in library.items():
        for name, reason in listed.left_out:
            assignment.log("tool_left_out", source=id, tool=name, reason=reason)
    if servers and (refusals := [use.refusal for use in live_uses(agent, library) if use.exceeded]):
        assignment.log("agent_too_large", limits=len(refusals))
        raise OverLimit("failed", f"With the tools that its MCP servers offer now: {refusals[0]}")
    step = agent.spec.flow.step(session.step) if agent.spec.flow else None
    offers = offered(config, agent, library, step.name if step else None)
    notes = memory() if memory else None
    sources = Sources(
        now=assignment.now(),
        variables=session.variables | assignment.binding.spec.variables,
        past_conversations=notes.past(session.thread) if notes else (),
        facts=notes.facts if notes else (),
        language=session.language.note,
        screen=[entry for view in seen for entry in view() or ()],
        passages=passages() or (),
        step=step,
    )
    return Gathered(sources, offers)

"""Looking up, all at once, what a turn's requests hold besides the conversation. One that fails is left out."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, NamedTuple, TypeVar

from threadwire.adapters.hosted import remembering, screen
from threadwire.adapters.hosted.asking import OverLimit
from threadwire.adapters.hosted.setting import Setting
from threadwire.adapters.hosted.toolbox import Offer, live_uses, offered, offers_of
from threadwire.adapters.tools import knowledge
from threadwire.core.agents.measurement import Note
from threadwire.core.base import limits
from threadwire.core.hosted.assemble import Sources
from threadwire.core.hosted.team import library_tools
from threadwire.core.hosted.transcript import HostedSession

T = TypeVar("T")


class Gathered(NamedTuple):
    sources: Sources
    offers: dict[str, Offer]


class _Lookups:
    def __init__(self, setting: Setting, session: HostedSession) -> None:
        self._setting, self._session = setting, session
        self._pool = ThreadPoolExecutor(limits.AGENT_TOOLS)
        self._started: list[Future[Any]] = []

    def start(self, note: Note, look_up: Callable[[], T]) -> Callable[[], T | None]:
        future = self._pool.submit(look_up)
        self._started.append(future)

        def found() -> T | None:
            try:
                return future.result(0)
            except Exception as error:
                self._setting.log(note.value, error)
                self._session.measurement.note(note)
                return None

        return found

    def finish(self) -> None:
        wait(self._started, limits.SOURCE_TIME)
        self._pool.shutdown(wait=False, cancel_futures=True)


def gather(setting: Setting, session: HostedSession) -> Gathered:
    config, agent, run, secrets = setting.config, setting.agent, session.run, setting.services.secrets
    tools, lookups = library_tools(config, agent), _Lookups(setting, session)
    start = lookups.start
    remembers = agent.spec.memory.enabled and run.person
    memory = start(Note.MEMORY_UNREAD, partial(remembering.recall, setting, run.person)) if remembers else None
    views = [] if setting.is_child else [screen.channel, screen.alert]
    seen = [start(Note.SCREEN_UNREAD, partial(view, setting)) for view in views]
    passages = start(Note.KNOWLEDGE_UNREAD, partial(knowledge.passages, config, agent, run.words))
    servers = {
        tool.id: start(Note.TOOLS_UNLISTED, partial(offers_of, tool, secrets)) for tool in tools if tool.spec.mcp
    }
    lookups.finish()

    library = {tool.id: (servers[tool.id]() or []) if tool.spec.mcp else offers_of(tool, secrets) for tool in tools}
    if servers and (refusals := [use.refusal for use in live_uses(agent, library) if use.exceeded]):
        setting.log("agent_too_large", limits=len(refusals))
        raise OverLimit("failed", f"With the tools that its MCP servers offer now: {refusals[0]}")
    step = agent.spec.flow.step(session.step) if agent.spec.flow else None
    offers = offered(config, agent, library, step.name if step else None)
    notes = memory() if memory else None
    sources = Sources(
        now=setting.now(),
        variables=session.variables | setting.binding.spec.variables,
        past_conversations=notes.past(session.thread) if notes else (),
        facts=notes.facts if notes else (),
        language=session.language.note,
        screen=[entry for view in seen for entry in view() or ()],
        passages=passages() or (),
        tools=[offer.spec for offer in offers.values()],
        step=step,
    )
    return Gathered(sources, offers)

"""Running the loop on a thread of its own, so that the runner can leave while a model or a tool is still silent."""

from collections.abc import Callable, Iterator
from typing import cast

from threadwire.core.agents.messages import AgentError, AgentEvent, Ended, Fault, Paused
from threadwire.core.agents.port import AgentStream
from threadwire.core.base import limits
from threadwire.core.base.ports import Runtime


class Closed(Exception):
    """Nobody listens any more. The loop stops where it stands, and the transcript says where that is."""


class Listener:
    """The loop's end of a stream."""

    def __init__(self, runtime: Runtime) -> None:
        self.events = runtime.mailbox()
        self.child: AgentStream | None = None  # closed along with this one
        self.is_closed = False
        self._closing = runtime.mailbox()

    def tell(self, event: AgentEvent) -> None:
        self.check()
        self.events.put(event)

    def check(self) -> None:
        if self.is_closed:
            raise Closed

    def wait(self, seconds: float) -> None:
        self.check()
        self._closing.get(seconds)
        self.check()

    def close(self) -> None:
        self.is_closed = True
        self._closing.put(True)
        self.events.put(AgentError(Fault.LOST, "closed"))
        if child := self.child:
            child.close()


class Stream:
    def __init__(
        self, runtime: Runtime, work: Callable[[Listener], None], log: Callable[[str, Exception], None]
    ) -> None:
        self._runtime = runtime
        self._log = log
        self._listener = Listener(runtime)
        self._events = self._listen(work)  # a generator: iterating again cannot run it again

    def __iter__(self) -> Iterator[AgentEvent]:
        return self._events

    def close(self) -> None:
        self._listener.close()

    def _listen(self, work: Callable[[Listener], None]) -> Iterator[AgentEvent]:
        self._runtime.spawn(lambda: self._run(work))
        while True:
            event = self._listener.events.get(limits.MINUTE)
            if isinstance(event, AgentError):
                raise event
            if event is not None:
                yield cast(AgentEvent, event)
            if isinstance(event, Paused | Ended):
                return

    def _run(self, work: Callable[[Listener], None]) -> None:
        try:
            self._listener.check()
            work(self._listener)
        except Closed:
            pass
        except AgentError as error:
            self._listener.events.put(error)
        except Exception as error:  # most likely the table's; whoever follows the task takes it up from there
            if not self._listener.is_closed:  # after a Stop or a hand-over, a late write is meant to fail
                self._log("hosted_loop_broke", error)
            self._listener.events.put(AgentError(Fault.LOST, type(error).__name__))

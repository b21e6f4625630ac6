"""What the use cases need from an agent, whether it is reached over A2A or hosted."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from threadwire.core.agents.messages import AgentEvent, Answer, Pause, Request, Snapshot, Task


class AgentStream(Protocol):
    """Events up to a `Paused` or an `Ended`; any other end raises `AgentError`. No I/O happens before iteration."""

    def __iter__(self) -> Iterator[AgentEvent]: ...

    def close(self) -> None:
        """Stop listening, from any thread, and end the iteration promptly. The task runs on."""


class Agent(Protocol):
    """One Binding's agent, in one thread. Every method raises `AgentError`, and none resends a message."""

    @property
    def picks_context(self) -> bool:
        """Whether the agent insists on choosing context ids itself."""

    @property
    def runs_unwatched(self) -> bool:
        """Whether a task goes on, and can be read back, when nobody listens. It is known once a task is named."""

    def send(self, request: Request) -> AgentStream: ...

    def follow(self, task: Task) -> AgentStream:
        """A `Snapshot` of the task, then the rest of it. What it yields last agrees with the agent's stored task."""

    def answer(self, task: Task, pause: Pause, answer: Answer) -> AgentStream:
        """Resume a paused task. The pause that is being answered is not yielded again."""

    def waiting_on(self, task: Task) -> Pause | None:
        """What the task asks right now; None if it is not paused."""

    def cancel(self, task: Task) -> Snapshot | None:
        """Returns once the task is cancelled, over or gone, with what it had done if the agent can say."""

    def remembers(self, task: Task) -> bool:
        """False only if the agent says that it does not know an earlier task, as after a restart."""

    def find(self, context_id: str, message_id: str) -> Task | None:
        """The task that holds a message. None only after a complete lookup; else `LOOKUP_INCOMPLETE`."""


class Conversation(NamedTuple):
    """The thread that an `Agent` is opened for."""

    thread: str  # `<channel>/<ts>`
    correlation_id: str  # 32 hex digits, also the W3C trace id
    commit: Callable[..., None]  # `Store.commit` behind the runner's fence, for use from any thread
    leaves_at: float = float("inf")  # when this runner hands over to its successor
    runner_began_at: float = float("-inf")
    principal: str = ""  # whose turn it is; nobody's for an alert, a schedule or a bot

"""All that the use cases need from the outside. Adapters implement these, and so does the simulation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from threadwire.core.base.metrics import Metric
    from threadwire.core.base.records import Key, Record, Write
    from threadwire.core.base.resources import QueueName, TableName

Json = dict[str, Any]


class Store(Protocol):
    """The tables. Reads by key are consistent; an index may lag."""

    def get[R: Record](self, kind: type[R], key: Key) -> R | None: ...

    def query[R: Record](
        self, kinds: Sequence[type[R]], prefix: Key, *, newest_first: bool = False, limit: int | None = None
    ) -> Iterator[R]:
        """The partition's records whose sort key starts with `prefix.sk`, in key order."""

    def listed[R: Record](
        self, kind: type[R], table: TableName, index: str, partition: str, start: str, end: str
    ) -> Iterator[R]:
        """Records between two sort keys, both included, of an index that holds whole items."""

    def listed_keys(self, table: TableName, index: str, partition: str, end: str) -> Iterator[Key]:
        """Keys up to a sort key of an index."""

    def keys(self, table: TableName, pk: str) -> Iterator[Key]: ...

    def scan[R: Record](self, kinds: Sequence[type[R]], table: TableName) -> Iterator[R]:
        """Every record of these kinds. For rare operator commands only."""

    def commit(self, *writes: Write) -> None:
        """All of the writes (100 at most) or none. Raises `Conflict`."""

    def erase(self, key: Key, *, expired_by: float | None = None) -> bool:
        """Delete an item unread: whatever it holds or, with `expired_by`, only if it has expired by then."""


class Received(NamedTuple):
    body: str
    group: str
    receipt: str
    sent_at: float


class QueueMessage(NamedTuple):
    """A queue's message in the hands of a function."""

    queue: QueueName
    id: str
    body: str
    group: str
    receipt: str
    receives: int
    deadline: float  # when Lambda ends this invocation


class Queues(Protocol):
    def send(self, queue: QueueName, body: str, group: str) -> None:
        """Each call is a new message: the table, not the queue, tells duplicates apart."""

    def hide(self, queue: QueueName, receipt: str, seconds: int) -> None:
        """Have a received message come back `seconds` from now, unless it is deleted first."""

    def dead_letters(self, queue: QueueName) -> list[Received]: ...

    def delete_dead_letter(self, queue: QueueName, receipt: str) -> None: ...

    def regroup_dead_letter(self, queue: QueueName, letter: Received, group: str) -> None:
        """Leave it among the dead letters, in another FIFO group."""

    def count_dead_letters(self, queue: QueueName) -> int: ...


class SecretMissing(Exception):
    """The secret does not exist, or has no value yet. The message is its name."""


class Secrets(Protocol):
    def get(self, path: str, *, fresh: bool = False) -> str:
        """The secret at `<namespace>/<name>/<key>`. Ask for a `fresh` one after a refusal: it may have been rotated."""


class Mailbox(Protocol):
    def put(self, item: object) -> None: ...

    def get(self, timeout: float) -> object | None:
        """The next item, or None once `timeout` has passed."""


class Job(Protocol):
    def join(self, timeout: float | None = None) -> None: ...


class Runtime(Protocol):
    """Time, chance and threads, which the simulation replaces to make a run repeatable."""

    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...

    def new_id(self) -> str:
        """32 random hex digits."""

    def spawn(self, work: Callable[[], object]) -> Job: ...

    def mailbox(self) -> Mailbox: ...

    def lock(self) -> AbstractContextManager[object]: ...


class Telemetry(Protocol):
    """Logs and metrics. They take ids, counts and outcomes: never message text."""

    def correlate(self, correlation_id: str) -> None: ...

    def log(self, event: str, *, error: BaseException | None = None, **fields: object) -> None: ...

    def count(self, metric: Metric, value: float = 1, dimensions: Mapping[str, str] | None = None) -> None: ...

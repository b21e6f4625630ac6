"""Following a task that is already running. The stored task has the last word, since a stream may overlap or skip."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from threadwire.adapters.a2a.rpc import Rpc
from threadwire.adapters.a2a.stored import read_task
from threadwire.core.agents.a2a import wire
from threadwire.core.agents.a2a.reader import ALIVE, TaskReader, ending
from threadwire.core.agents.a2a.usage import usage_in
from threadwire.core.agents.a2a.wire import RpcError
from threadwire.core.agents.messages import AgentError, AgentEvent, Ended, Fault, Pause, Paused, Snapshot, Task
from threadwire.core.agents.reported_usage import Used
from threadwire.core.base import limits


class _Observation(NamedTuple):
    """All that matters of a stored task. Its JSON, which can be far larger, is let go before the next look."""

    whole: Snapshot
    end: Paused | Ended | None
    updated: str  # which snapshots leave out when they are compared
    used: tuple[Used, ...]


def follow(rpc: Rpc, task: Task) -> Iterator[AgentEvent]:
    card = rpc.card()
    broken: AgentError | None = None
    if card.version == "1.0" and card.streaming is not False:
        try:
            yield from _subscribe(rpc, task, TaskReader(card.framework, midway=True))
        except AgentError as error:
            # A refused subscription would be refused again, so polling takes over. A broken one is worth another try.
            if error.fault == Fault.LOST and not isinstance(error, RpcError):
                broken = AgentError(error.fault, error.detail)
    yield from poll(rpc, task, else_raise=broken)


def _subscribe(rpc: Rpc, task: Task, reader: TaskReader) -> Iterator[AgentEvent]:
    """Events, until the task says that it has stopped."""
    with closing(rpc.replies("SubscribeToTask", {"id": task.id})) as replies:
        for kind, body in map(wire.unwrap, replies):
            yield from reader.read(kind, body)
            if ending(body):
                return
            del body
    raise AgentError(Fault.LOST, "the stream ended early")


def poll(
    rpc: Rpc, task: Task, answered: Pause | None = None, *, else_raise: AgentError | None = None
) -> Iterator[AgentEvent]:
    """What changes in the stored task, up to its end. The pause that was just `answered` does not count as an end.

    With `else_raise`, the task is read once, and that error is raised if it is still running.
    """
    reader = TaskReader(rpc.card().framework)
    last: _Observation | None = None
    changed_at = time.monotonic()
    while True:
        look = _observe(rpc, task, reader)
        if not last or look.whole != last.whole:
            yield look.whole
        if not last or look.used != last.used:
            yield from look.used
        if last and look != last and not look.end:
            yield ALIVE
        if answered and look.end != Paused(answered):
            answered = None
        if look.end and not answered:
            yield look.end
            return
        if else_raise:
            raise else_raise
        if look != last:
            last, changed_at = look, time.monotonic()
        quiet = time.monotonic() - changed_at
        if quiet >= (limits.AGENT_CALL_TIME if answered else limits.STREAM_SILENCE):
            raise AgentError(Fault.LOST, "no sign of life")
        rpc.hangup.wait(min(max(quiet / 2, limits.AGENT_POLL_FIRST), limits.AGENT_POLL_MAX))


def _observe(rpc: Rpc, task: Task, reader: TaskReader) -> _Observation:
    stored = read_task(rpc, task)
    snapshot = reader.snapshot(stored)
    return _Observation(snapshot, ending(stored), snapshot.updated, tuple(usage_in(stored)))

"""Finding the task that holds a message. "Not there" permits a resend, so it is said only after a complete walk."""

import time
from typing import NamedTuple

from threadwire.adapters.a2a.rpc import Rpc
from threadwire.core.agents.a2a import wire
from threadwire.core.agents.a2a.values import as_list, as_object, as_text
from threadwire.core.agents.a2a.wire import RpcError
from threadwire.core.agents.messages import AgentError, Fault, Task
from threadwire.core.base import limits
from threadwire.core.base.ports import Json


class _Page(NamedTuple):
    holder: Task | None
    blind: bool  # a task came without the message that started it, so it may be the holder
    next_token: str


def find(rpc: Rpc, context_id: str, message_id: str) -> Task | None:
    deadline = time.monotonic() + limits.LOOKUP_TIME
    page_size, token, blind = limits.LOOKUP_PAGE_SIZE, "", False
    seen: set[str] = set()
    while len(seen) < limits.LOOKUP_PAGES and token not in seen and (left := deadline - time.monotonic()) > 0:
        rpc.seconds = min(limits.AGENT_CALL_TIME, left)
        params = {"contextId": context_id, "pageSize": page_size, **({"pageToken": token} if token else {})}
        try:
            page = _read(rpc.call("ListTasks", params), context_id, message_id)
        except AgentError as error:
            if error.fault == Fault.TOO_LARGE and page_size > limits.LOOKUP_PAGE_SIZE_MIN:
                page_size = max(page_size // 2, limits.LOOKUP_PAGE_SIZE_MIN)
                continue
            if _worth_retrying(error) and time.monotonic() < deadline:
                raise
            raise AgentError(Fault.LOOKUP_INCOMPLETE, error.detail) from None
        blind = blind or page.blind
        if page.holder or not (page.next_token or blind):
            return page.holder
        if not page.next_token:
            raise AgentError(Fault.LOOKUP_INCOMPLETE, "tasks are listed without their history")
        seen.add(token)
        token = page.next_token
    raise AgentError(Fault.LOOKUP_INCOMPLETE, "the list of tasks did not end")


def _worth_retrying(error: AgentError) -> bool:
    if isinstance(error, RpcError):  # to ListTasks, "unsupported" means just that
        return error.code == wire.INTERNAL
    return error.fault not in (Fault.TOO_LARGE, Fault.REJECTED, Fault.GARBAGE)


def _read(page: Json, context_id: str, message_id: str) -> _Page:
    # An empty list may be left out, but only from what is recognisably a page.
    if not isinstance(page.get("tasks", []), list | None) or page.keys() & {"id", "task", "kind"}:
        raise AgentError(Fault.GARBAGE, "not a list of tasks")
    blind = False
    for task in map(as_object, as_list(page.get("tasks"))):
        sent = [each for each in map(as_object, as_list(task.get("history"))) if wire.from_user(each)]
        if any(each.get("messageId") == message_id for each in sent):
            return _Page(wire.task_of("task", task, context_id), blind, "")
        blind = blind or not sent
    return _Page(None, blind, as_text(page.get("nextPageToken")))

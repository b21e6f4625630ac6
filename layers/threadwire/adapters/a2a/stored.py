"""Reading a stored task whole, where a plain `GetTask` leaves out its answer or what it asks."""

from threadwire.adapters.a2a.rpc import Rpc
from threadwire.core.agents.a2a.dialects.langgraph import interrupts_artifact
from threadwire.core.agents.a2a.reader import answers_in_history
from threadwire.core.agents.a2a.values import as_list, as_object
from threadwire.core.agents.a2a.wire import state_of
from threadwire.core.agents.messages import AgentError, Fault, Task
from threadwire.core.base.ports import Json


def read_task(rpc: Rpc, task: Task) -> Json:
    stored = rpc.get_task(task.id)
    if rpc.card().framework == "langgraph":
        return _completed_for_langgraph(rpc, task, stored)
    if answers_in_history(stored) and stored.get("history"):
        try:
            return rpc.get_task(task.id, whole_history=True)  # its last message may be one token of the answer
        except AgentError as error:
            if error.fault != Fault.TOO_LARGE:
                raise
    return stored


def _completed_for_langgraph(rpc: Rpc, task: Task, stored: Json) -> Json:
    """LangGraph stores no artifacts. The answer is the last message, and the interrupts belong to the thread."""
    status = {key: value for key, value in as_object(stored.get("status")).items() if key != "message"}
    stored = {**stored, "status": status}  # its message is only ever a stock phrase
    if state_of(stored) != "input_required":
        return stored
    search = {"ids": [task.context_id], "select": ["thread_id", "interrupts"], "limit": 1}
    threads = map(as_object, as_list(rpc.search_langgraph_threads(search)))
    thread = next((each for each in threads if each.get("thread_id") == task.context_id), {})
    interrupts = [each for listed in as_object(thread.get("interrupts")).values() for each in as_list(listed)]
    return {**stored, "artifacts": [interrupts_artifact(interrupts)]}

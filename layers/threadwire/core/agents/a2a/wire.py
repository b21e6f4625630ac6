"""JSON-RPC requests and replies in the two versions of A2A. Requests differ; one reader takes the replies of both."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from threadwire.core.agents.a2a.values import as_object, as_text, is_object, parse
from threadwire.core.agents.messages import Actor, AgentError, Fault, Place, Task
from threadwire.core.base import limits
from threadwire.core.base.ports import Json

Version = Literal["1.0", "0.3"]
Method = Literal["SendMessage", "SendStreamingMessage", "GetTask", "SubscribeToTask", "CancelTask", "ListTasks"]

HITL = "https://kagent.dev/extensions/hitl/v1"

TASK_NOT_FOUND = -32001
NOT_CANCELABLE = -32002
UNSUPPORTED = -32004  # also kagent's "busy"
INVALID_REQUEST = -32600
INVALID_PARAMS = -32602
INTERNAL = -32603
CONTENT_TYPE_NOT_SUPPORTED = -32005
NOT_THE_OWNER = -31403  # kagent's
VERSION_NOT_SUPPORTED = -32009
# An endpoint that does not speak the version says one of these before it runs anything.
WRONG_VERSION = frozenset({-32601, VERSION_NOT_SUPPORTED, INVALID_REQUEST})

_FAULTS = {
    TASK_NOT_FOUND: Fault.TASK_GONE,
    UNSUPPORTED: Fault.BUSY,
    NOT_THE_OWNER: Fault.UNAUTHORIZED,
    **dict.fromkeys((*WRONG_VERSION, INVALID_PARAMS, NOT_CANCELABLE, -32700, -32003, -32008), Fault.REJECTED),
    CONTENT_TYPE_NOT_SUPPORTED: Fault.REJECTED,
}
_METHODS_0_3 = {
    "SendMessage": "message/send",
    "SendStreamingMessage": "message/stream",
    "GetTask": "tasks/get",
    "CancelTask": "tasks/cancel",
}
_KINDS = {"task": "task", "message": "message", "status-update": "statusUpdate", "artifact-update": "artifactUpdate"}


class Refusal(AgentError):
    """A server said no. `quote` is its own reason, for an operator: it goes to no thread and to no log."""

    quote = ""
    status = 0  # of HTTP, if that is all that it said


class RpcError(Refusal):
    """The agent answered with a JSON-RPC error. Its words are kept out of the exception's own text."""

    def __init__(self, error: Json, fault: Fault | None = None, advice: str = "") -> None:
        code = error.get("code")
        self.code = code if isinstance(code, int) and abs(code) < 100_000 else 0
        self._words = as_text(error.get("message"))[:1000].lower()
        detail = f"JSON-RPC error {self.code}" + (f": {advice}" if advice else "")
        super().__init__(fault or _FAULTS.get(self.code, Fault.LOST), detail)

    def says(self, phrase: str) -> bool:
        return phrase in self._words

    def meaning(self, fault: Fault) -> RpcError:
        """The same error, where the call that met it gives it another meaning."""
        return RpcError({"code": self.code}, fault)


@dataclass(frozen=True, slots=True)
class Content:
    """What a message says, in the shape of 1.0."""

    parts: Sequence[Json]
    hitl: Json | None = None


def message(
    message_id: str,
    content: Content,
    actor: Actor | None,
    context_id: str | None,
    task_id: str = "",
    place: Place | None = None,
) -> Json:
    metadata: Json = {}
    if actor:
        metadata["agentkourier.dev/actor"] = {"platform": "slack", **actor.model_dump(exclude_defaults=True)}
    if place:
        where = {"channel": place.channel, "channelName": place.channel_name, "thread": place.thread}
        metadata["threadwire.dev/place"] = {**where, "permalink": place.permalink}
    if content.hitl:
        metadata[HITL] = content.hitl
    optional = {"contextId": context_id, "taskId": task_id, "metadata": metadata, "extensions": content.hitl and [HITL]}
    given = {key: value for key, value in optional.items() if value}
    return {"messageId": message_id, "role": "ROLE_USER", "parts": content.parts, **given}


def has(version: Version, method: Method) -> bool:
    """0.3 cannot list tasks. It can resubscribe, but its Python SDK then stores each later chunk twice."""
    return version == "1.0" or method in _METHODS_0_3


def request(version: Version, method: Method, params: Json, tenant: str) -> bytes:
    """A call's body, from its method and parameters as 1.0 has them."""
    name: str = method
    if version == "0.3":
        name, params = _METHODS_0_3[method], _params_0_3(params)
    elif tenant:
        params = {**params, "tenant": tenant}
    return json.dumps({"jsonrpc": "2.0", "id": "1", "method": name, "params": params}).encode()


def _params_0_3(params: Json) -> Json:
    if "message" not in params:
        return params
    parts = list(map(_part_0_3, params["message"]["parts"]))
    old = {"message": {**params["message"], "kind": "message", "role": "user", "parts": parts}}
    if "configuration" in params:
        old["configuration"] = {"blocking": False, "historyLength": params["configuration"]["historyLength"]}
    return old


def _part_0_3(part: Json) -> Json:
    if "raw" in part:
        return {"kind": "file", "file": {"bytes": part["raw"], "mimeType": part["mediaType"], "name": part["filename"]}}
    return {"kind": "text" if "text" in part else "data", **part}


def headers(version: Version) -> dict[str, str]:
    # An agent ignores an extension that it does not know, and kagent sends a pause's payload only when asked.
    return {"A2A-Version": version, "A2A-Extensions": HITL, "X-A2A-Extensions": HITL}


def result(raw: bytes) -> Json:
    reply = as_object(parse(raw))
    if is_object(reply.get("error")):
        raise RpcError(as_object(reply["error"]))
    if not is_object(reply.get("result")):
        raise AgentError(Fault.GARBAGE, "not a JSON-RPC reply")
    return as_object(reply["result"])


def unwrap(reply: Json) -> tuple[str, Json]:
    """A result's kind, by its name in 1.0 (empty if unknown), and its body."""
    if kind := _KINDS.get(as_text(reply.get("kind"))):
        return kind, reply
    for kind in _KINDS.values():
        if is_object(reply.get(kind)):
            return kind, as_object(reply[kind])
    return ("task" if "id" in reply and "status" in reply else ""), reply


def task_of(kind: str, body: Json, context_id: str = "") -> Task:
    task = Task(
        id=as_text(body.get("id" if kind == "task" else "taskId")),
        context_id=as_text(body.get("contextId")) or context_id,
    )
    if not task.id or max(len(task.id), len(task.context_id)) > limits.AGENT_ID_CHARS:
        raise AgentError(Fault.GARBAGE, "no usable task id")
    return task


def state_of(body: Json) -> str:
    """`input_required`, from `TASK_STATE_INPUT_REQUIRED` and from `input-required`."""
    state = as_text(as_object(body.get("status")).get("state"))
    return state.lower().removeprefix("task_state_").replace("-", "_").replace("cancelled", "canceled")


def from_user(sent: Json) -> bool:
    return sent.get("role") in ("user", "ROLE_USER")

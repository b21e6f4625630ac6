"""What a gateway's or a server's refusal says about whether the agent acted."""

from collections.abc import Iterable

from threadwire.core.agents.a2a import wire
from threadwire.core.agents.a2a.values import as_object, as_text, parse
from threadwire.core.agents.a2a.wire import Refusal, RpcError
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base.redact import redact
from threadwire.core.base.text import cut, one_line

# Any other 4xx or 3xx is REJECTED. Any other 5xx is LOST: a 502 or 504 says nothing of what the agent did.
_HTTP_FAULTS = {
    401: Fault.UNAUTHORIZED,
    403: Fault.UNAUTHORIZED,
    404: Fault.UNREACHABLE,  # what a gateway says while the agent is being deployed
    408: Fault.UNREACHABLE,
    409: Fault.BUSY,
    424: Fault.LOST,  # AgentCore's, when the agent's own code failed
    429: Fault.BUSY,
    503: Fault.UNREACHABLE,
}
# AgentCore has documented two series of codes for these statuses, and has also sent them with HTTP 200.
_AGENTCORE_STATUSES = {
    first - offset: status for first in (-32051, -32501) for offset, status in enumerate((404, 400, 429, 409))
}
WORTH_READING = (400, 404, 405, 409, 410, 422, 500, 501, 503)
_QUOTE_UNITS = 200
_SHORTEST_SECRET = 8

# A 503 is not always a refusal. API Gateway also gives it when it tires of waiting for an agent that is working, and
# Envoy when the agent's connection broke. Envoy names the reason, and these are the ones that come before any request.
_PROMPT_REFUSAL = 2
_ENVOY_RESET = b"disconnect/reset"
_ENVOY_NEVER_CONNECTED = (b"connection failure", b"connection timeout", b"overflow")


def fault_of(status: int) -> Fault:
    return _HTTP_FAULTS.get(status, Fault.REJECTED if status < 500 else Fault.LOST)


def refusal(status: int, body: bytes, seconds: float) -> Refusal:
    """Some servers give a JSON-RPC error an HTTP status too. A code that we know says more than the status."""
    try:
        wire.result(body)
    except AgentError as error:
        if isinstance(error, RpcError) and error.fault != Fault.LOST:
            return error
    in_doubt = status == 503 and not _turned_away(body, seconds)
    refused = Refusal(Fault.LOST if in_doubt else fault_of(status), f"HTTP {status}")
    refused.status = status
    return refused


def may_be_of_files(error: Refusal) -> bool:
    """Whether a request that ran nothing might pass without its files. Few servers use the code that says so."""
    if isinstance(error, RpcError):
        return error.code in (wire.CONTENT_TYPE_NOT_SUPPORTED, wire.INVALID_PARAMS, wire.INVALID_REQUEST)
    return error.status in (400, 413, 415, 422)


def quote(body: bytes, sent_headers: Iterable[str]) -> str:
    """The reason in an error's body. A careless server repeats our credentials, so what we sent is taken out."""
    try:
        fields = as_object(parse(body))
        reasons = (as_object(fields.get("error")).get("message"), *map(fields.get, ("error", "message", "detail")))
        reason = next(filter(None, map(as_text, reasons)), "")
    except AgentError:
        reason = "" if body.lstrip().startswith(b"<") else body.decode(errors="replace")  # a web page says little
    for word in (word for value in sent_headers for word in value.split() if len(word) >= _SHORTEST_SECRET):
        reason = reason.replace(word, "…")
    return cut(one_line(redact(reason)), _QUOTE_UNITS, "…")


def _turned_away(body: bytes, seconds: float) -> bool:
    if _ENVOY_RESET in body:
        return any(reason in body for reason in _ENVOY_NEVER_CONNECTED)
    return seconds < _PROMPT_REFUSAL


def from_agentcore(error: RpcError) -> AgentError:
    status = _AGENTCORE_STATUSES.get(error.code)
    return AgentError(fault_of(status), error.detail) if status else error

"""Whether an address is an A2A agent that accepts our credentials, found out without running the agent."""

import contextlib
import uuid

from threadwire.adapters.a2a.endpoint import Endpoint
from threadwire.adapters.a2a.rpc import Rpc
from threadwire.adapters.http.client import Hangup
from threadwire.core.agents.a2a import wire
from threadwire.core.agents.a2a.card import Card
from threadwire.core.agents.a2a.wire import Refusal, RpcError
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits


def probe(endpoint: Endpoint) -> None:
    try:
        _check(Rpc(endpoint, Hangup(), limits.PROBE_TIME))
    except AgentError as error:
        # A probe has no person's token, so such an agent is right to refuse it.
        if not (endpoint.wants_a_person and isinstance(error, Refusal) and error.fault == Fault.UNAUTHORIZED):
            raise
    finally:
        if endpoint.on_agentcore:
            with contextlib.suppress(AgentError):  # it says nothing of the agent's health
                endpoint.stop_session(limits.PROBE_TIME)


def _check(rpc: Rpc) -> None:
    """Read the card anew, then ask for a task that cannot exist: a card is often public, and proves no access."""
    card = rpc.card(fresh=True)
    if card.framework == "langgraph":
        rpc.search_langgraph_threads({"ids": [str(uuid.uuid4())], "select": ["thread_id"]})
    try:
        rpc.get_task(str(uuid.uuid4()))
    except RpcError as error:
        if error.code == wire.VERSION_NOT_SUPPORTED:
            raise
    except Refusal as refusal:
        if card.streaming is None or refusal.fault == Fault.UNAUTHORIZED:
            raise
        if refusal.fault in (Fault.UNREACHABLE, Fault.REJECTED):  # the card is here, and the endpoint is not
            raise _pointing_to(card, refusal) from None
    except AgentError as error:
        if card.streaming is None or error.fault == Fault.UNAUTHORIZED:
            raise


def _pointing_to(card: Card, refusal: Refusal) -> Refusal:
    pointed = Refusal(refusal.fault, refusal.detail + (f"; its card gives the path {card.path}" if card.path else ""))
    pointed.quote = refusal.quote
    return pointed

"""Whether each Binding's agent answers, and accepts its credentials."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from threadwire.core.agents.a2a.wire import Refusal
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.base.conditions import Condition, fails, holds, secret_missing, unknown
from threadwire.core.base.ports import Runtime, SecretMissing, Secrets
from threadwire.core.config import Binding, Config

_NETWORK = "Check that it runs, and that the address is its JSON-RPC endpoint. A private agent needs the vpc setting."
_FAULTS = {
    Fault.UNAUTHORIZED: (
        "Unauthorized",
        "refuses the credentials",
        "Check identity and auth in the config, and store a current secret with `threadwire secret set`.",
    ),
    Fault.CARD_TOO_LARGE: ("InvalidAgentCard", "has a card over 1 MiB", "Shorten the card."),
    Fault.REJECTED: ("Unsupported", "cannot be used", "Check that the address is its JSON-RPC endpoint."),
    Fault.GARBAGE: ("NotAnAgent", "does not speak A2A", "Check that the address is its JSON-RPC endpoint."),
}


def probe_agent(config: Config, secrets: Secrets, probe: Callable[[Binding], None], binding: Binding) -> Condition:
    for path in _secret_paths(config, binding):
        try:
            secrets.get(path, fresh=True)
        except SecretMissing:
            return secret_missing(path)
    try:
        probe(binding)
    except AgentError as error:
        if binding.spec.agent.agent_ref:
            return fails("HostedAgentFault", error.detail)  # it names the part, and its fix
        if error.fault is not Fault.BUSY:
            reason, what, fix = _FAULTS.get(error.fault, ("Unreachable", "cannot be reached", _NETWORK))
            return fails(reason, f"{_name(binding)} {what} ({why(error)}). {fix}")
    return holds("Reachable")


def why(error: AgentError) -> str:
    """For an operator: our own words for a failure, and the server's if it gave any."""
    quote = f': "{error.quote}"' if isinstance(error, Refusal) and error.quote else ""
    return f"{error.detail or error.fault}{quote}"


def _secret_paths(config: Config, binding: Binding) -> list[str]:
    owners = [binding, config.backend(binding)] if binding.spec.agent.backend_ref else [binding]
    return [ref.path(owner.metadata.namespace) for owner in owners for ref in owner.agent_secrets()]


def _name(binding: Binding) -> str:
    agent = binding.spec.agent
    ref = agent.backend_ref or agent.agent_ref
    kind = "AgentBackend" if agent.backend_ref else "Agent"
    return f"{kind} {ref.id(binding.metadata.namespace) if ref else ''}"


def probe_agents(
    runtime: Runtime, probe: Callable[[Binding], Condition], bindings: Sequence[Binding], until: float
) -> dict[str, Condition]:
    """A few at a time, and once for Bindings that call one agent as one identity. None starts after `until`."""
    alike: dict[str, list[Binding]] = {}
    for binding in bindings:
        caller = binding.metadata.namespace + binding.spec.model_dump_json(include={"agent", "identity"})
        alike.setdefault(caller, []).append(binding)
    waiting, results = deque(alike), runtime.mailbox()
    deadlines: dict[str, float] = {}
    found: dict[str, Condition] = {}

    def work(caller: str) -> None:
        results.put((caller, probe(alike[caller][0])))

    while True:
        while waiting and len(deadlines) < limits.PROBES_AT_ONCE and runtime.now() < until:
            caller = waiting.popleft()
            deadlines[caller] = runtime.now() + limits.PROBE_TIME
            runtime.spawn(partial(work, caller))
        if not deadlines:
            return found
        oldest = next(iter(deadlines))
        result = results.get(deadlines[oldest] - runtime.now()) or (oldest, _timed_out(alike[oldest][0]))
        caller, condition = cast("tuple[str, Condition]", result)
        if deadlines.pop(caller, None) is not None:
            found |= {binding.id: condition for binding in alike[caller]}


def _timed_out(binding: Binding) -> Condition:
    return unknown("ProbeTimeout", f"{_name(binding)} gave no answer in {limits.PROBE_TIME} s. {_NETWORK}")

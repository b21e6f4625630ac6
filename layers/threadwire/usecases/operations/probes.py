"""Probing every Binding: on a schedule for `threadwire status` and the alarm, and when `threadwire doctor` asks."""

from functools import partial

from threadwire.core.base import conditions, limits
from threadwire.core.base.conditions import BACKEND_REACHABLE, READY, STATUSES, BindingStatus, Condition, ProbePass
from threadwire.core.base.metrics import Metric
from threadwire.core.base.ports import Json
from threadwire.core.base.records import Save
from threadwire.core.config import Binding
from threadwire.usecases.base.channel_names import refresh_names
from threadwire.usecases.base.services import Services
from threadwire.usecases.operations.agent_probes import probe_agent, probe_agents
lazy from threadwire.usecases.operations import selftest


def sweep_probes(services: Services) -> None:
    _probe_and_store(services)
    services.store.commit(Save(ProbePass(at=services.runtime.now()), overwrite=True))
    refresh_names(services)


def answer(services: Services, event: Json) -> Json:
    """What the `threadwire` command asks of the function, which has the deployed config, role and network."""
    match event["ask"]:
        case "config":
            return {"config": services.config.dumps()}
        case "probes":
            return {"statuses": [status.model_dump() for status in _probe_and_store(services)]}
        case "hosted agent":
            binding = services.config.binding(event["binding"])
            return {"findings": services.examine_agent(binding) if binding else []}
        case "selftest":
            return selftest.answer(services.open_self_test(), event)
        case name:
            raise ValueError(f"no such question: {name}")


def _probe_and_store(services: Services) -> list[BindingStatus]:
    store = services.store
    stored = {status.binding: status for status in store.query([BindingStatus], STATUSES)}
    statuses = []
    for binding, found in sorted(_probe(services).items()):
        before = stored.pop(binding).conditions if binding in stored else {}
        status = BindingStatus(binding=binding, conditions=conditions.updated(before, found, services.runtime.now()))
        if status.conditions != before:
            store.commit(Save(status, overwrite=True))
            ready = status.conditions[READY]
            services.telemetry.log("binding_status_changed", binding=binding, ready=ready.status, reason=ready.reason)
        statuses.append(status)
    for removed in stored.values():
        store.erase(removed.key())
    services.telemetry.count(Metric.BINDINGS_NOT_READY, sum(status.needs_attention for status in statuses))
    return statuses


def _probe(services: Services) -> dict[str, dict[str, Condition | None]]:
    runtime = services.runtime
    until = runtime.now() + limits.PROBE_PASS_TIME
    # In a new order each time, so that what one pass has no room for gets its turn in another.
    bindings = sorted(services.config.bindings(), key=lambda _: runtime.new_id())
    conditions_of = services.probe_chat()
    found = {binding.id: conditions_of(binding) if runtime.now() < until else {} for binding in bindings}
    for id, condition in probe_agents(runtime, partial(_agent, services), bindings, until).items():
        found[id][BACKEND_REACHABLE] = condition
    return found


def _agent(services: Services, binding: Binding) -> Condition:
    try:
        return probe_agent(services.config, services.secrets, services.probe_agent, binding)
    except Exception as error:  # one Binding's fault must not cost the others their probes
        services.telemetry.log("probe_failed", error=error, binding=binding.id)
        message = f"The agent's probe failed with {type(error).__name__}. See probe_failed in the log of sweeps."
        return conditions.unknown("ProbeFailed", message)

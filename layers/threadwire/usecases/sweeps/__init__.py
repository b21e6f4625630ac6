"""The work that no event starts."""

from threadwire.core.base.ports import Json
from threadwire.usecases.base.services import Services
from threadwire.usecases.linking.disconnect import revoke_unlinked
from threadwire.usecases.operations import probes
from threadwire.usecases.sweeps.due import sweep_due
from threadwire.usecases.sweeps.retention import sweep_retention


def sweep(services: Services, event: Json, deadline: float) -> Json:
    services.telemetry.correlate(services.runtime.new_id())
    services.refresh_config()
    if "ask" in event:
        return probes.answer(services, event)
    match event["sweep"]:
        case "due":
            woken = sweep_due(services)
            revoke_unlinked(services, deadline)
            return {"woken": woken}
        case "retention":
            return {"erased": sweep_retention(services, deadline)}
        case "probes":
            probes.sweep_probes(services)
            return {}
        case name:
            raise ValueError(f"no such sweep: {name}")

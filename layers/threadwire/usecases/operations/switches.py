"""Switching a Binding off and on."""

from threadwire.core.base.audit import OPERATIONS, AuditEntry
from threadwire.core.base.ports import Store
from threadwire.core.base.records import Conflict, Save
from threadwire.core.thread.switches import Switches


def paused_bindings(store: Store) -> list[str]:
    return Switches.read(store).paused


def set_paused(store: Store, binding: str, *, paused: bool, operator: str, now: float) -> bool:
    """False if it already was so."""
    event = "binding_paused" if paused else "binding_resumed"
    while True:
        switches = Switches.read(store)
        if (binding in switches.paused) == paused:
            return False
        switches.paused = sorted({*switches.paused} ^ {binding})
        if paused:
            switches.paused_at[binding] = now
        entry = AuditEntry(at=now, event=event, thread=OPERATIONS, binding=binding, details={"operator": operator})
        try:
            store.commit(Save(switches), Save(entry))
        except Conflict as conflict:
            if switches.key() not in conflict.current:
                raise
        else:
            return True

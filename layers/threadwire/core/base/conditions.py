"""Each Binding's health, as the probes last found it."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.base.records import Key, Record
from threadwire.core.base.redact import redact
from threadwire.core.base.text import cut_bytes

ACCEPTED = "Accepted"
BACKEND_REACHABLE = "BackendReachable"
CHANNEL_JOINED = "ChannelJoined"
APPROVERS_READABLE = "ApproversReadable"
READY = "Ready"
PROBED = (ACCEPTED, BACKEND_REACHABLE, CHANNEL_JOINED, APPROVERS_READABLE)

STATUSES = Key("state", "status", "")
NOT_PROBED = "NotProbed"
SECRET_MISSING = "SecretMissing"


class Condition(Model):
    status: Literal["True", "False", "Unknown"]
    reason: str
    message: str = ""  # the cause and its fix
    since: float = 0  # when the status last changed


def holds(reason: str) -> Condition:
    return Condition(status="True", reason=reason)


def fails(reason: str, message: str) -> Condition:
    return Condition(status="False", reason=reason, message=_bounded(message))


def unknown(reason: str, message: str) -> Condition:
    return Condition(status="Unknown", reason=reason, message=_bounded(message))


def secret_missing(path: str) -> Condition:
    """IAM gives a function the same refusal for a secret that is absent as for one that it may not read."""
    fix = f"Run `threadwire secret set {path}`. If it is set, check its resource policy and KMS key."
    return fails(SECRET_MISSING, f"The function finds no value for {path}. {fix}")


def _bounded(message: str) -> str:
    return cut_bytes(redact(message), limits.CONDITION_MESSAGE_BYTES)


class BindingStatus(Record):
    """Rewritten only when it changes."""

    kind: ClassVar[str] = "binding_status"

    binding: str
    conditions: dict[str, Condition]

    def key(self) -> Key:
        return STATUSES._replace(sk=f"binding/{self.binding}")

    @property
    def needs_attention(self) -> bool:
        ready = self.conditions[READY]
        return ready.status != "True" and ready.reason != NOT_PROBED


class ProbePass(Record):
    """When the schedule last ran the probes."""

    kind: ClassVar[str] = "probe_pass"

    at: float = 0

    def key(self) -> Key:
        return STATUSES._replace(sk="pass")

    def is_stale(self, now: float) -> bool:
        return now - self.at > 3 * limits.PROBE_INTERVAL


def updated(before: Mapping[str, Condition], found: Mapping[str, Condition | None], now: float) -> dict[str, Condition]:
    """The conditions after a pass. One that the pass did not probe keeps its last result."""
    waiting = unknown(NOT_PROBED, "A later pass will probe it.")
    conditions = {name: found.get(name) or before.get(name) or waiting for name in PROBED}
    worst = min(
        conditions.values(), key=lambda it: (it.status != "False", it.status == "True", it.reason == NOT_PROBED)
    )
    conditions[READY] = holds(READY) if worst.status == "True" else worst
    for name, condition in conditions.items():
        same = name in before and before[name].status == condition.status
        conditions[name] = condition.model_copy(update={"since": before[name].since if same else now})
    return conditions

"""Which of a Binding's triggers listen to a webhook or an AWS event."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from threadwire.core.config import Binding, Trigger

Triggers = list[tuple[int, Trigger]]
# AWS makes these to drive scaling, so they fire in normal running.
_SCALING_ALARMS = ("TargetTracking-*", "awseb-*-AWSEBCloudwatchAlarm*")


def hook_of(binding: Binding, trigger: Trigger) -> tuple[str, str] | None:
    secret = trigger.token_secret_ref
    return (trigger.sender_kind, secret.path(binding.metadata.namespace)) if secret else None


def for_hooks(binding: Binding, hooks: Sequence[Sequence[str]]) -> Triggers:
    wanted = set(map(tuple, hooks))
    return [entry for entry in enumerate(binding.spec.chat.triggers) if hook_of(binding, entry[1]) in wanted]


def for_alarm(binding: Binding, name: str, account: str, own_account: str) -> Triggers:
    """An alarm of auto scaling is taken only by a pattern that starts as its name does."""
    prefix = next((scaling.partition("*")[0] for scaling in _SCALING_ALARMS if fnmatchcase(name, scaling)), "")

    def is_named(pattern: str) -> bool:
        return pattern.startswith(prefix) and fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))

    return [
        (position, trigger)
        for position, trigger in enumerate(binding.spec.chat.triggers)
        if trigger.source == "cloudwatch"
        and account in (trigger.alarms.accounts or [own_account])
        and any(map(is_named, trigger.alarms.names or ["*"]))
    ]

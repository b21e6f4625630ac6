"""A hook is one way to call a Binding's URL. The `webhooks` function knows of triggers only their hooks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, urlencode

from threadwire.core.triggers.alerts import Alert, webhook_alert
from threadwire.core.triggers.payloads import layout_of, read_alert
from threadwire.core.triggers.senders import WEBHOOK_LAYOUTS
from threadwire.core.triggers.signatures import BEARER, SIGNATURES, Scheme

GROUP_SOURCES = ("alertmanager", "grafana")


class Hook(NamedTuple):
    source: str
    secret_path: str
    is_signed: bool
    pointers: Mapping[str, str]

    def dumps(self) -> tuple[str, str]:
        """As the config and the queue hold it: the source with any options as a query, then the secret's path."""
        options = urlencode({**self.pointers, **({"signed": 1} if self.is_signed else {})})
        return f"{self.source}?{options}".removesuffix("?"), self.secret_path

    @classmethod
    def loads(cls, written: Sequence[str]) -> Self:
        source, _, query = written[0].partition("?")
        options = dict(parse_qsl(query, keep_blank_values=True))
        return cls(source, written[1], bool(options.pop("signed", "")), options)

    @property
    def schemes(self) -> list[Scheme]:
        return SIGNATURES[self.source] if self.is_signed else [BEARER]

    def read(self, payload: object, message_id: str = "") -> Alert | None:
        """None for an event that is no alert. Raises `ValueError` for a body that this source never sends."""
        if self.source in GROUP_SOURCES:
            return webhook_alert(payload)
        layouts = [layout_of(self.pointers)] if self.pointers else WEBHOOK_LAYOUTS[self.source]
        may_recur = self.source == "webhook" and not message_id  # a script may send the same body again tomorrow
        return read_alert(layouts, payload, event_id=message_id, may_recur=may_recur)


class Reading(NamedTuple):
    """A body as an alert, and the hooks that read it so."""

    hooks: list[Hook]
    alert: Alert


def read_webhook(hooks: Sequence[Hook], payload: object, message_id: str = "") -> list[Reading]:
    """One for each different way in which `hooks` read it. Raises `ValueError` if it is malformed for all of them."""
    own = "grafana" if isinstance(payload, dict) and "orgId" in payload else "alertmanager"
    if any(hook.source == own for hook in hooks):
        hooks = [hook for hook in hooks if hook.source == own or hook.source not in GROUP_SOURCES]
    readings: list[Reading] = []
    faults = []
    for hook in hooks:
        try:
            alert = hook.read(payload, message_id)
        except ValueError as fault:
            faults.append(fault)
            continue
        if same := next((reading for reading in readings if reading.alert == alert), None):
            same.hooks.append(hook)
        elif alert:
            readings.append(Reading([hook], alert))
    if faults and len(faults) == len(hooks):
        raise faults[0]
    return readings

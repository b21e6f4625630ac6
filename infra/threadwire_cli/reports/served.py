"""What each Binding serves, for `threadwire status`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from threadwire.core.base.ports import Json
from threadwire.core.config import Binding, Config
from threadwire.core.thread.grants import ChannelGrant

_LISTED = 10
_REFUSALS = {
    "NotAddedBy": "whoever added the app is not in addedBy",
    "Shared": "shared with another organisation",
    "NamedById": "another Binding names its id",
}


@dataclass
class Served:
    binding: Binding
    has_direct_messages: bool
    admitted: list[ChannelGrant] = field(default_factory=list)  # by name
    refused: dict[str, list[ChannelGrant]] = field(default_factory=dict)  # though the name matches; by reason

    def as_json(self) -> Json:
        chat = self.binding.spec.chat
        refused = [_record(grant) | {"reason": reason} for reason, same in self.refused.items() for grant in same]
        return {
            "handle": chat.handle,
            "directMessages": self.has_direct_messages,
            "ids": chat.channel_ids,
            "names": chat.channels.names,
            "admitted": [_record(grant) for grant in self.admitted],
            "refused": refused,
        }

    def lines(self) -> Iterator[str]:
        chat = self.binding.spec.chat
        yield f"{self.binding.id}{f', with the handle {chat.handle},' if chat.handle else ''} serves:"
        if chat.channel_ids:
            yield f"  {_some(chat.channel_ids)}"
        if chat.channels.names:
            yield f"  as {', '.join(chat.channels.names)}: {_some(map(_label, self.admitted)) or 'no channel yet'}"
        if self.has_direct_messages:
            yield "  direct messages"
        for reason, same in self.refused.items():
            yield f"  but not {_some(map(_label, same))}: {_REFUSALS[reason]}"


def served(config: Config, grants: Iterable[ChannelGrant]) -> dict[str, Served]:
    direct = config.connection.direct_message_binding_id
    found = {binding.id: Served(binding, binding.id == direct) for binding in config.bindings()}
    for grant in sorted(grants, key=lambda grant: grant.name):
        by_id = {binding.id for binding in config.bindings_by_id(grant.channel)}
        serving = {binding.id for binding in grant.served_by(config)}
        for binding in config.bindings_by_name(grant.name):
            if binding.id in serving:
                found[binding.id].admitted.append(grant)
            elif binding.id not in by_id:
                reason = "NamedById" if by_id else "Shared" if grant.is_vouched_for(binding) else "NotAddedBy"
                found[binding.id].refused.setdefault(reason, []).append(grant)
    return found


def _record(grant: ChannelGrant) -> Json:
    return {"id": grant.channel, "name": grant.name, "addedBy": grant.added_by}


def _label(grant: ChannelGrant) -> str:
    return f"#{grant.name} ({grant.channel})"


def _some(labels: Iterable[str]) -> str:
    every = list(labels)
    more = len(every) - _LISTED
    return ", ".join(every[:_LISTED]) + (f" and {more} more, which --json lists" if more > 0 else "")

"""The rules of a Binding's channels, and of Bindings that share one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from threadwire.core.config.binding import Binding, Chat
from threadwire.core.config.channels import fixed_start, patterns_overlap, starts_of
from threadwire.core.config.faults import Document, Fault, Problem

_FIELD = "spec.chat.channels"


class _Claim(NamedTuple):
    """A channel id or a pattern of names, where a Binding lists it."""

    value: str
    field: str
    document: Document
    binding: Binding

    @property
    def handle(self) -> str | None:
        return self.binding.spec.chat.handle

    @property
    def holder(self) -> str:
        return f"Binding {self.binding.id}, at {self.document.location}"

    def fault(self, clash: str) -> Fault:
        handles = f"Both have the handle {self.handle}" if self.handle else "Neither has a handle"
        return self.document.fault(
            self.field, f"{clash}. {handles}. Give each its own channel, or its own chat.handle."
        )


def problems(chat: Chat) -> Iterator[Problem]:
    channels = chat.channels
    if "channels" in chat.model_fields_set:
        if chat.only_channel:
            yield _FIELD, "takes the place of chat.channel. Move that id into channels.ids."
        elif not chat.serves_channels:
            yield _FIELD, "names no channel. Add ids or names."
    if channels.names and channels.added_by.is_nobody:
        fix = "List the users or groups who may add the agent, or write anyMember: true."
        yield f"{_FIELD}.addedBy", f"is required with names, since anybody can give a channel such a name. {fix}"
    for field, is_given in (("addedBy", not channels.added_by.is_nobody), ("join", channels.join)):
        if is_given and not channels.names:
            yield f"{_FIELD}.{field}", "applies only to channels that are matched by name. Add names, or remove it."
    if channels.names and not chat.channel:
        for index, trigger in enumerate(chat.triggers):
            if trigger.type in ("alert", "schedule"):
                yield (
                    f"spec.chat.triggers.{index}",
                    "posts in the first of chat.channels.ids. Add a channel's id there.",
                )


def sharing_faults(bindings: Sequence[tuple[Document, Binding]]) -> Iterator[Fault]:
    """Where a message could be for either of two Bindings."""
    ids, patterns = [], []
    for document, binding in bindings:
        chat = binding.spec.chat
        for index, id in enumerate(chat.channel_ids):
            ids.append(
                _Claim(id, "spec.chat.channel" if chat.only_channel else f"{_FIELD}.ids.{index}", document, binding)
            )
        for index, pattern in enumerate(chat.channels.names):
            patterns.append(_Claim(pattern, f"{_FIELD}.names.{index}", document, binding))
    yield from _shared_ids(ids)
    yield from _shared_names(patterns)


def _shared_ids(claims: Sequence[_Claim]) -> Iterator[Fault]:
    first: dict[tuple[str, str | None], _Claim] = {}
    for claim in claims:
        earlier = first.setdefault((claim.value, claim.handle), claim)
        if earlier.binding is not claim.binding:
            yield claim.fault(f"{claim.value} already has {earlier.holder}")


def _shared_names(claims: Sequence[_Claim]) -> Iterator[Fault]:
    # Two patterns overlap only if the fixed start of one begins the other's, which spares comparing every pair.
    by_start: dict[tuple[str | None, str], list[_Claim]] = {}
    for claim in sorted(claims, key=lambda claim: len(fixed_start(claim.value))):
        start = fixed_start(claim.value)
        for other in (it for begun in starts_of(start) for it in by_start.get((claim.handle, begun), ())):
            if other.binding is not claim.binding and patterns_overlap(claim.value, other.value):
                yield claim.fault(f"a name can match both {claim.value} and the {other.value} of {other.holder}")
                break
        by_start.setdefault((claim.handle, start), []).append(claim)

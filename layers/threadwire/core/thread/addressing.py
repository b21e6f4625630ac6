"""Which of a channel's agents a message or a press is for."""

from collections.abc import Sequence
from typing import NamedTuple

from threadwire.core.chat.messages import ChatMessage
from threadwire.core.chat.words import BACK_TO_DEFAULT
from threadwire.core.config import Binding
from threadwire.core.thread.head import ANYONE, Head


class Address(NamedTuple):
    binding: Binding | None  # None if it must name one of several, and does not
    word: str = ""  # the handle as it was typed, if it was

    def without_handle(self, text: str) -> str:
        return text.removeprefix(self.word).lstrip() if self.word else text


def address(message: ChatMessage, bindings: Sequence[Binding], head: Head) -> Address:
    handle = message.first_word.rstrip(":,").strip("*_`").casefold()
    if handle and message.is_for_us and (named := with_handle(bindings, handle)):
        return Address(named, message.first_word)
    calls_default = message.first_word.casefold() == BACK_TO_DEFAULT and message.is_for_us and len(bindings) > 1
    if calls_default and (default := default_of(bindings)):
        return Address(default, message.first_word)
    if head.asking and (message.is_for_us or head.asking in (ANYONE, message.user)):
        return Address(of_turn(bindings, head, head.question))
    latest = next((binding for binding in bindings if head.opened_by and binding.id == head.binding), None)
    return Address(latest or default_of(bindings))


def of_turn(bindings: Sequence[Binding], head: Head, ref: str) -> Binding | None:
    """The Binding of the turn that a prompt or a button belongs to."""
    handle = head.handle_of(ref)
    return with_handle(bindings, handle) if handle else default_of(bindings)


def with_handle(bindings: Sequence[Binding], handle: str) -> Binding | None:
    return next((binding for binding in bindings if (binding.spec.chat.handle or "") == handle), None)


def default_of(bindings: Sequence[Binding]) -> Binding | None:
    return bindings[0] if len(bindings) == 1 else with_handle(bindings, "")

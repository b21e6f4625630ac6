"""The Bindings that an operator has switched off."""

from typing import ClassVar

from pydantic import Field

from threadwire.core.base.ports import Store
from threadwire.core.base.records import Key, Record


class Switches(Record):
    kind: ClassVar[str] = "switches"

    paused: list[str] = Field(default_factory=list)
    # When each Binding was last paused, which ends the follow-ups that were set before.
    paused_at: dict[str, float] = Field(default_factory=dict)

    def key(self) -> Key:
        return Key("state", "switches", "switches")

    @classmethod
    def read(cls, store: Store) -> Switches:
        return store.get(cls, cls().key()) or cls()

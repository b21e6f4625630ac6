"""How threads and messages are named.

A message is named by its channel and its `ts`: the time at which it was written, in seconds, as decimal text that is
unique in the channel. A platform with other ids maps them to this form in its adapter.
"""

from typing import Self

from pydantic_core import CoreSchema, core_schema


class ThreadId(str):
    """`<channel>/<ts of the first message>`. With a name in place of the `ts`, its posts go to the channel itself."""

    @classmethod
    def of(cls, channel: str, ts: str) -> Self:
        return cls(f"{channel}/{ts}")

    @property
    def channel(self) -> str:
        return self.partition("/")[0]

    @property
    def root(self) -> str | None:
        """The `ts` of the first message; None if this names the channel itself."""
        ts = self.partition("/")[2]
        return ts if ts[:1].isdigit() else None

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())


def ts_order(ts: str) -> tuple[int, str]:
    """A sort key, since a `ts` has more digits than a float keeps. The empty text sorts first."""
    seconds, _, fraction = ts.partition(".")
    return int(seconds or 0), fraction.ljust(9, "0")

"""The tokens that an Agent has used in a day, by UTC."""

from typing import ClassVar

from threadwire.core.base import limits
from threadwire.core.base.records import Key, Record


class Spent(Record):
    """A day's count is in a few shards, so that turns seldom write the same one at once."""

    kind: ClassVar[str] = "tokens_spent"

    agent: str
    day: int
    shard: str
    tokens: int = 0

    @staticmethod
    def prefix(agent: str, day: int) -> Key:
        return Key("rates", f"tokens#{agent}#{day}", "")

    def key(self) -> Key:
        return self.prefix(self.agent, self.day)._replace(sk=self.shard)

    def expires_at(self) -> float:
        return (self.day + 2) * limits.DAY

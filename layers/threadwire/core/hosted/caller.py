"""On whose behalf a Tool's server is called. None of it comes from a model."""

from typing import NamedTuple
from urllib.parse import quote

from threadwire.core.agents.messages import Actor
from threadwire.core.linking.ports import Credential

IDENTITY_PREFIX = "x-threadwire-"


class Caller(NamedTuple):
    credential: Credential | None = None  # for a Tool with `oauth`
    # For a Tool with `sendIdentity`. An alert, a schedule and a bot are nobody.
    asker: Actor | None = None
    approver: Actor | None = None

    def identity_headers(self) -> dict[str, str]:
        """Never a name, which its owner can change to anybody's. An address outside ASCII is percent-encoded."""
        headers = {}
        for role, actor in (("asker", self.asker), ("approver", self.approver)):
            if actor:
                headers[f"{IDENTITY_PREFIX}{role}"] = actor.id
                if actor.email:
                    headers[f"{IDENTITY_PREFIX}{role}-email"] = quote(actor.email, safe="@+'")
        return headers


NOBODY = Caller()

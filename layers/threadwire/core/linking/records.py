"""What the `links` table holds. Each owner has one partition, so that erasing it misses nothing."""

import hashlib
from typing import ClassVar

from threadwire.core.base.model import Model
from threadwire.core.base.records import Key, Record
from threadwire.core.linking.servers import ProtectedServer

REVOCATIONS = Key("links", "revocations", "")


def key_in(owner: str, sk: str) -> Key:
    return Key("links", f"owner#{owner}", sk)


def digest(*secrets: str) -> str:
    """What is stored in place of a secret that a link or a cookie holds."""
    return hashlib.sha256("\n".join(secrets).encode()).hexdigest()


class Sealed(Model):
    """Text that is encrypted with its owner's data key. Both fields are base64."""

    data_key: str  # as KMS wrapped it
    ciphertext: str


class _Owned(Record):
    owner: str
    keep_until: float | None

    def expires_at(self) -> float | None:
        return self.keep_until

    def has_expired(self, now: float) -> bool:
        """The sweep that erases it can be late."""
        return self.keep_until is not None and self.keep_until <= now


class Link(_Owned):
    """An owner's tokens for one server."""

    kind: ClassVar[str] = "link"

    server: ProtectedServer
    sealed: Sealed

    @staticmethod
    def key_of(owner: str, fingerprint: str = "") -> Key:
        return key_in(owner, f"link/{fingerprint}")

    def key(self) -> Key:
        return self.key_of(self.owner, self.server.fingerprint)


class Flow(_Owned):
    """What the OAuth library keeps between the start of a sign-in and its callback, such as the PKCE verifier."""

    kind: ClassVar[str] = "link_flow"

    name: str
    sealed: Sealed

    @staticmethod
    def key_of(owner: str, name: str) -> Key:
        return key_in(owner, f"flow/{name}")

    def key(self) -> Key:
        return self.key_of(self.owner, self.name)


class Invitation(_Owned):
    """What a link that was handed out is for. The pages know nothing of the config but this."""

    kind: ClassVar[str] = "link_invitation"

    id: str  # the digest of the secret in the link
    server: ProtectedServer
    added_scopes: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()  # all that will act as the owner, with the one that asks first
    homes: tuple[str, ...] = ()  # the ids of the workspace and its organisation
    thread: str = ""  # that waits
    binding: str = ""
    operator: str = ""  # who asked for the link of a shared account
    browser: str = ""  # the digest of the cookie of the first browser that opened that link

    @staticmethod
    def key_of(owner: str, id: str = "") -> Key:
        return key_in(owner, f"invitation/{id}")

    def key(self) -> Key:
        return self.key_of(self.owner, self.id)


class Visit(_Owned):
    """Proof that one browser is the owner's, for one flow."""

    kind: ClassVar[str] = "link_visit"

    id: str  # the digest of the browser's cookie and the flow's `state`
    invitation: Invitation
    is_done: bool = False

    @staticmethod
    def key_of(owner: str, id: str) -> Key:
        return key_in(owner, f"visit/{id}")

    def key(self) -> Key:
        return self.key_of(self.owner, self.id)


class Revocation(Record):
    """A link that no turn can reach any more, kept until its issuer has been told."""

    kind: ClassVar[str] = "link_revocation"

    id: str
    at: float
    link: Link

    def key(self) -> Key:
        return REVOCATIONS._replace(sk=self.id)

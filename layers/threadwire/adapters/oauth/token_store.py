"""The OAuth library's store, on the `links` table. It is handed plain text, and writes only ciphertext."""

from mcp.client.oauth import StoreKey

from threadwire.adapters.oauth.envelope import Envelope
from threadwire.core.base import limits
from threadwire.core.base.ports import Runtime, Store
from threadwire.core.base.records import Conflict, Delete, Save
from threadwire.core.linking.records import Flow, Link, Sealed, digest
from threadwire.core.linking.servers import ProtectedServer


class TokenStore:
    """For one owner and one server. Its calls block, since nothing else runs on their event loop."""

    def __init__(self, store: Store, runtime: Runtime, envelope: Envelope, owner: str, server: ProtectedServer) -> None:
        self._store = store
        self._runtime = runtime
        self._envelope = envelope
        self._owner = owner
        self._server = server

    async def get(self, key: StoreKey, /) -> str | None:
        return self._text(self._read(key))

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        old = self._read(key)
        if self._text(old) != expected:
            return False
        try:
            if value is not None:
                self._store.commit(Save(self._replacing(old, key, value, ttl)))
            elif old:
                self._store.commit(Delete(old))
        except Conflict:
            return False
        return True

    def _read(self, key: StoreKey) -> Link | Flow | None:
        if key.kind == "tokens":
            return self._store.get(Link, Link.key_of(self._owner, self._server.fingerprint))
        return self._store.get(Flow, Flow.key_of(self._owner, digest(str(key))))

    def _text(self, record: Link | Flow | None) -> str | None:
        if record is None or record.has_expired(self._runtime.now()):
            return None
        return self._envelope.open(record.sealed, record.key())

    def _replacing(self, old: Link | Flow | None, key: StoreKey, value: str, ttl: int | None) -> Link | Flow:
        owner, server, now = self._owner, self._server, self._runtime.now()
        like = old.sealed if old else self._any_link()
        new: Link | Flow
        if key.kind == "tokens":
            sealed = self._envelope.seal(value, Link.key_of(owner, server.fingerprint), like=like)
            keep_until = None if server.is_shared else now + limits.LINK_IDLE
            new = Link(owner=owner, server=server, sealed=sealed, keep_until=keep_until)
        else:
            name = digest(str(key))
            sealed = self._envelope.seal(value, Flow.key_of(owner, name), like=like)
            new = Flow(owner=owner, name=name, sealed=sealed, keep_until=now + (ttl or limits.SIGN_IN_TIME))
        new.revision = old.revision if old else None
        return new

    def _any_link(self) -> Sealed | None:
        return next((link.sealed for link in self._store.query([Link], Link.key_of(self._owner), limit=1)), None)

"""Unlinking. Tokens are put out of every turn's reach at once, and the next sweep has their issuer revoke them."""

from contextlib import suppress

from threadwire.core.base import limits
from threadwire.core.base.audit import OPERATIONS, AuditEntry
from threadwire.core.base.ports import Runtime, Store
from threadwire.core.base.records import Conflict, Delete, Save
from threadwire.core.chat.ids import ThreadId
from threadwire.core.linking.records import REVOCATIONS, Link, Revocation, key_in
from threadwire.core.linking.servers import ProtectedServer, protected_servers
from threadwire.usecases.base.services import Services

_NOTHING_LINKED = "You have no linked account."


def disconnect(services: Services, thread: ThreadId, user: str, correlation_id: str) -> None:
    """What the word `disconnect` does. It can be repeated."""
    servers = []
    if services.linking:
        entry = AuditEntry(at=services.runtime.now(), event="", thread=thread, correlation_id=correlation_id)
        servers = unlink_all(services.store, services.runtime, user, entry)
    names = ", ".join(sorted({server.name for server in servers}))
    done = f"Disconnected from {names}. No new turn acts as you until you sign in again."
    services.chat.whisper(thread, user, done if servers else _NOTHING_LINKED, in_thread=False)


def unlink_all(store: Store, runtime: Runtime, owner: str, cause: AuditEntry) -> list[ProtectedServer]:
    """Also erases the sign-ins that are under way, first, so that none of them can begin to link again."""
    links = Link.key_of(owner)
    for key in list(store.keys("links", key_in(owner, "").pk)):
        if not key.sk.startswith(links.sk):
            store.erase(key)
    return [link.server for link in list(store.query([Link], links)) if unlink(store, runtime, link, cause)]


def unlink(store: Store, runtime: Runtime, link: Link | None, cause: AuditEntry) -> bool:
    """False if it was gone. `cause` has what the audit entry says of where and by whom this was asked for."""
    while link:
        revocation = Revocation(id=runtime.new_id(), at=runtime.now(), link=link)
        entry = _entry(link, "account_unlinked", cause)
        with suppress(Conflict):  # a refresh, whose tokens are the ones to revoke
            store.commit(Delete(link), Save(revocation), Save(entry))
            return True
        link = store.get(Link, link.key())
    return False


def revoke_unlinked(services: Services, deadline: float) -> int:
    """How many it has finished with. One whose issuer is down is left for the next sweep."""
    if not (linking := services.linking):
        return 0
    finished, down = 0, set[str]()
    for revocation in services.store.query([Revocation], REVOCATIONS):
        link, now = revocation.link, services.runtime.now()
        if now > deadline - limits.MINUTE:
            break
        outcome = "unreachable"
        if link.server.fingerprint not in down:
            try:
                revoked = linking.open_keyring(link.owner).revoke(link, _as_configured(services, link.server))
                outcome = "revoked" if revoked else "not_revocable"
            except Exception as error:  # one must not hold up the others
                services.telemetry.log("revocation_failed", error=error, server=link.server.id)
                down.add(link.server.fingerprint)
        if outcome != "unreachable" or now >= revocation.at + limits.REVOCATION_TIME:
            # It names nobody, since `forget --audit` may have erased the person's entries by now.
            details = {"server": link.server.id}
            entry = AuditEntry(at=now, event="tokens_erased", thread=OPERATIONS, outcome=outcome, details={**details})
            with suppress(Conflict):
                services.store.commit(Delete(revocation), Save(entry))
                finished += 1
    return finished


def _as_configured(services: Services, stored: ProtectedServer) -> ProtectedServer:
    """The pages wrote `stored`, and they face the internet: only the config may say which secret is sent where."""
    servers = protected_servers(services.config)
    same = (server for server in servers if server.fingerprint == stored.fingerprint)
    return next(same, stored.model_copy(update={"client_secret_path": ""}))


def _entry(link: Link, event: str, cause: AuditEntry) -> AuditEntry:
    return AuditEntry(
        at=cause.at,
        event=event,
        thread=cause.thread,
        person="" if link.server.is_shared else link.owner,
        correlation_id=cause.correlation_id,
        details=cause.details | {"server": link.server.id},
    )

"""The links that are handed out."""

from threadwire.core.base import limits
from threadwire.core.base.ports import Runtime, Store
from threadwire.core.base.records import Save
from threadwire.core.config import Config
from threadwire.core.linking import pages
from threadwire.core.linking.records import Invitation, digest
from threadwire.core.linking.servers import SHARED, ProtectedServer
from threadwire.usecases.linking.personal import agents_using


def new_link(pages_url: str, owner: str, runtime: Runtime) -> tuple[str, str]:
    """Its address, and the id of the `Invitation` that makes it work."""
    ticket = f"{owner}.{runtime.new_id()}"
    return f"{pages_url}/{pages.START}?ticket={ticket}", digest(ticket)


def invite_operator(
    store: Store,
    runtime: Runtime,
    config: Config,
    server: ProtectedServer,
    *,
    pages_url: str,
    operator: str,
    added_scopes: tuple[str, ...] = (),
) -> tuple[str, Invitation]:
    """The link for a shared account. Its invitation is deleted once the account is linked."""
    url, id = new_link(pages_url, SHARED, runtime)
    invitation = Invitation(
        owner=SHARED,
        id=id,
        keep_until=runtime.now() + limits.CONNECT_LINK_TIME,
        server=server,
        added_scopes=added_scopes,
        agents=tuple(agents_using(config, server)),
        operator=operator,
    )
    store.commit(Save(invitation))
    return url, invitation

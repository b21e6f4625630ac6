"""`threadwire connect`: link the account that a Tool with `oauth: {as: shared}` acts as."""

import argparse

from threadwire.core.base import limits, resources
from threadwire.core.base.audit import OPERATIONS, AuditEntry
from threadwire.core.base.text import counted
from threadwire.core.config.oauth import is_scope
from threadwire.core.config.values import duration_text
from threadwire.core.linking import pages
from threadwire.core.linking.records import Invitation, Link
from threadwire.core.linking.servers import SHARED, ProtectedServer, protected_servers
from threadwire.usecases.linking.disconnect import unlink
from threadwire.usecases.linking.invitations import invite_operator
from threadwire_cli import deployment
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import print_table, progress
lazy from threadwire_cli.deployment.base import Deployment

_LOOK_EVERY = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tool", nargs="?", metavar="TOOL", help="its name, or NAMESPACE/NAME")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--scope", action="append", default=[], help="ask for this too, beside the config's scopes")
    what.add_argument("--remove", action="store_true", help="revoke and erase its tokens")
    deployment.add_arguments(parser)
    parser.epilog = "With no TOOL, it lists all that can be linked, and the redirect URI to register for each."


def run(args: argparse.Namespace) -> int:
    if not args.tool and (args.scope or args.remove):
        raise CommandError("Name the Tool, as in `threadwire connect github`.")
    if len(args.scope) > limits.OAUTH_SCOPES or not all(map(is_scope, args.scope)):
        raise CommandError(f"--scope takes one scope with no space or quote, at most {limits.OAUTH_SCOPES} times.")
    with deployment.connect(args) as target:
        servers = protected_servers(target.config)
        if not servers or resources.LINK_URL not in target.environment:
            raise CommandError(f"The config of {target.label} links no account. Give a Tool oauth, and deploy.")
        if not args.tool:
            _list(target, servers)
        elif args.remove:
            _remove(target, _shared_among(args.tool, servers))
        else:
            _link(target, _shared_among(args.tool, servers), tuple(args.scope))
    return 0


def _shared_among(text: str, servers: list[ProtectedServer]) -> ProtectedServer:
    named = [server for server in servers if text in (server.id, server.id.partition("/")[2], server.name)]
    shared = [server for server in named if server.is_shared]
    if len(shared) == 1:
        return shared[0]
    if shared:
        raise CommandError(f"Several Tools are called {text}. Name one of {', '.join(each.id for each in shared)}.")
    if named:
        raise CommandError(f"{named[0].id} acts as the person who asks. Each gets a link in Slack when it is needed.")
    raise CommandError(f"No Tool called {text} has oauth. `threadwire connect` lists those that do.")


def _list(target: Deployment, servers: list[ProtectedServer]) -> None:
    url, now = target.environment[resources.LINK_URL], target.runtime.now()
    links = [link.server.fingerprint for link in target.store.scan([Link], "links") if not link.has_expired(now)]
    rows = [("SERVER", "AS", "LINKED", "REDIRECT URI")]
    for server in servers:
        count = links.count(server.fingerprint)
        linked = ("yes" if count else "no") if server.is_shared else counted(count, "account")
        uri = pages.redirect_uri(url, server.issuer) if server.issuer else "(name its issuer to see it)"
        rows.append((server.id, "shared" if server.is_shared else "person", linked, uri))
    print_table(rows)


def _link(target: Deployment, server: ProtectedServer, scopes: tuple[str, ...]) -> None:
    store, runtime = target.store, target.runtime
    pages_url, operator = target.environment[resources.LINK_URL], target.operator
    url, invitation = invite_operator(
        store, runtime, target.config, server, pages_url=pages_url, operator=operator, added_scopes=scopes
    )
    within = duration_text(limits.CONNECT_LINK_TIME)
    print(f"Open this within {within}, and sign in to {server.host} with the account that all turns will share.")
    print(f"Keep it to yourself: it works in the first browser that opens it.\n\n  {url}\n", flush=True)
    before = store.get(Link, Link.key_of(SHARED, server.fingerprint))
    with progress("Waiting for the sign-in"):
        while store.get(Invitation, invitation.key()) and not invitation.has_expired(runtime.now()):
            runtime.sleep(_LOOK_EVERY)
    after = store.get(Link, Link.key_of(SHARED, server.fingerprint))
    if invitation.has_expired(runtime.now()) or not after or (before and before.revision == after.revision):
        raise CommandError("The sign-in was not finished in time. Run this again.")
    print(f"Linked {server.id}.")


def _remove(target: Deployment, server: ProtectedServer) -> None:
    store, runtime = target.store, target.runtime
    cause = AuditEntry(at=runtime.now(), event="", thread=OPERATIONS, details={"operator": target.operator})
    # Also those from before a deploy that changed the Tool's address.
    links = [link for link in store.query([Link], Link.key_of(SHARED)) if link.server.id == server.id]
    if sum(unlink(store, runtime, link, cause) for link in links):
        print(f"Unlinked {server.id}. Its issuer is asked to revoke the tokens within a minute.")
    else:
        print(f"{server.id} was not linked.")

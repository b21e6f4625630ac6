"""The rules of account linking that reach beyond one field."""

from collections.abc import Iterator
from dataclasses import replace

from threadwire.core.checks.scope import Scope
from threadwire.core.config import AgentBackend, Binding
from threadwire.core.config.faults import Problem
from threadwire.core.config.oauth import Login
from threadwire.core.config.tool import Mcp, Server
from threadwire.core.hosted.caller import IDENTITY_PREFIX


def server_problems(field: str, server: Server, scope: Scope) -> Iterator[Problem]:
    """Those of a Tool's `http` or `mcp`."""
    if server.oauth:
        yield from _login_problems(f"{field}.oauth", server.oauth, server.url, scope, is_mcp=isinstance(server, Mcp))
        if server.token_secret_ref:
            yield f"{field}.tokenSecretRef", "would fill the Authorization header, as oauth does. Keep only one."
    for index, header in enumerate(server.headers if server.send_identity else ()):
        if header.name.lower().startswith(IDENTITY_PREFIX):
            yield f"{field}.headers.{index}.name", f"{header.name} is kept for sendIdentity. Remove it."


def person_problems(binding: Binding, scope: Scope) -> Iterator[Problem]:
    identity, agent, field = binding.spec.identity, binding.spec.agent, "spec.identity.person"
    if not identity.person:
        return
    if agent.agent_ref:
        yield field, "is for an agent on a backend. Remove it, and give the Agent's Tools oauth: {as: person}."
        return
    if identity.token_secret_ref or identity.user_id:
        yield field, "makes each turn run as whoever asks. Remove it, or remove userId and tokenSecretRef."
    backend = scope.find("AgentBackend", agent.backend_ref.id(binding.metadata.namespace) if agent.backend_ref else "")
    if not isinstance(backend, AgentBackend):
        return
    if backend.authenticates:
        yield field, f"AgentBackend {backend.id} sends an Authorization header of its own. Remove its auth, or this."
    yield from _login_problems(field, identity.person, backend.spec.url or "", scope)


def _login_problems(field: str, login: Login, url: str, scope: Scope, *, is_mcp: bool = False) -> Iterator[Problem]:
    """`url` is that of the server which is sent the tokens."""
    if not (login.issuer or is_mcp):
        yield f"{field}.issuer", "is required. Write the authorization server's URL, such as https://login.example.com."
    if login.client_secret_ref and not login.client_id:
        yield f"{field}.clientId", "is required with clientSecretRef. Add the id that the issuer gave the client."
    # OAuth allows plain http only on loopback, even inside a VPC.
    for name, address in ((f"{field}.issuer", login.issuer), (field, url)):
        if address and any(replace(scope, in_vpc=False).cleartext(name, address)):
            yield name, f"tokens would go to {address} over plain http. Use https."

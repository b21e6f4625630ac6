"""The servers of a config that take the tokens of a linked account."""

import hashlib
from urllib.parse import urlsplit

from threadwire.core.base.model import Model
from threadwire.core.config import Binding, Config
from threadwire.core.config.oauth import Login
lazy from threadwire.core.config.tool import Tool

SHARED = "shared"  # the owner of an account that an operator linked. Every other owner is a person's id


class ProtectedServer(Model):
    """A Tool with `oauth`, or the A2A agent of a Binding with `identity.person`."""

    id: str  # such as Tool/payments/github
    url: str
    is_mcp: bool = False  # only an MCP server says itself who its issuer is
    is_shared: bool = False
    issuer: str = ""
    client_id: str = ""
    client_secret_path: str = ""
    scopes: tuple[str, ...] = ()
    resource: str = ""
    audience: str = ""
    allowed_hosts: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        """Tokens are kept under this, so a deploy that points the server elsewhere does not send them there."""
        parts = (self.id, self.url, self.issuer, self.client_id, self.resource, self.audience)
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]

    @property
    def name(self) -> str:
        return self.id.rpartition("/")[2]

    @property
    def host(self) -> str:
        return host_of(self.url)

    def allows_issuer(self, issuer: str) -> bool:
        """The one that the config names, or else one on the server's own host."""
        return issuer.rstrip("/") == self.issuer.rstrip("/") if self.issuer else host_of(issuer) == self.host

    def allows_address(self, url: str) -> bool:
        """Whether discovery may lead a request, or a browser, there."""
        return host_of(url) in {self.host, host_of(self.issuer), *self.allowed_hosts} - {""}


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def of_tool(tool: Tool) -> ProtectedServer | None:
    server = tool.spec.mcp or tool.spec.http
    if not (server and server.oauth):
        return None
    is_shared = server.oauth.acts_as == "shared"
    return _server(tool, server.url, server.oauth, is_mcp=bool(tool.spec.mcp), is_shared=is_shared)


def of_binding(config: Config, binding: Binding) -> ProtectedServer | None:
    login = binding.spec.identity.person
    return _server(binding, config.backend(binding).spec.url or "", login) if login else None


def protected_servers(config: Config) -> list[ProtectedServer]:
    tools = config.resources(Tool) if config.count("Tool") else []
    found = [*map(of_tool, tools), *(of_binding(config, binding) for binding in config.bindings())]
    return [server for server in found if server]


def links_people(config: Config) -> bool:
    """Whether anybody signs in with Slack, which an operator who links a shared account does not."""
    return any(not server.is_shared for server in protected_servers(config))


def _server(
    owner: Tool | Binding, url: str, login: Login, *, is_mcp: bool = False, is_shared: bool = False
) -> ProtectedServer:
    secret = login.client_secret_ref
    return ProtectedServer(
        id=f"{owner.kind}/{owner.id}",
        url=url,
        is_mcp=is_mcp,
        is_shared=is_shared,
        issuer=login.issuer or "",
        client_id=login.client_id or "",
        client_secret_path=secret.path(owner.metadata.namespace) if secret else "",
        scopes=tuple(login.scopes),
        resource=login.resource or "",
        audience=login.audience or "",
        allowed_hosts=tuple(login.allowed_hosts),
    )

"""A real MCP server that takes only OAuth tokens, and tells each person of their own orders."""

from contextlib import contextmanager
from types import SimpleNamespace

from mcp.server import MCPServer
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings

from threadwire_sandbox import loopback
from threadwire_sandbox.serving import serving


def order_of(login):
    return f"order-{login[::-1]}-7731"


@contextmanager
def orders_server(issuer):
    """`issuer` has a `url`, and can `introspect` a token. `refund` needs the scope `write`, which is not advertised."""
    runs, headers = [], []

    class Verifier:
        async def verify_token(self, token):
            if found := issuer.introspect(token):
                scopes = found["scope"].split()
                return AccessToken(
                    token=token, client_id="", scopes=scopes, subject=found["sub"], resource=found["aud"]
                )
            return None

    with loopback.listen() as listener:
        url = f"{loopback.url_of(listener)}/mcp"
        auth = AuthSettings(
            issuer_url=issuer.url, resource_server_url=url, required_scopes=["read"], validate_token_resource=True
        )
        server = MCPServer("orders", log_level="CRITICAL", token_verifier=Verifier(), auth=auth)

        @server.tool()
        def mine() -> str:
            """The caller's latest order."""
            runs.append(("mine", get_access_token().subject))
            return order_of(get_access_token().subject)

        @server.tool()
        def refund() -> str:
            """Refunds the caller's latest order."""
            runs.append(("refund", get_access_token().subject))
            return "refunded"

        app = server.streamable_http_app()

        async def guarded(scope, receive, send):
            given = {name.decode(): value.decode() for name, value in scope.get("headers", ())}
            headers.extend([given] if given else ())
            found = given.get("mcp-name") == "refund" and issuer.introspect(given["authorization"].split()[1])
            if found and "write" not in found["scope"].split():
                challenge = (b"www-authenticate", b'Bearer error="insufficient_scope", scope="write"')
                await send({"type": "http.response.start", "status": 403, "headers": [challenge]})
                await send({"type": "http.response.body"})
            else:
                await app(scope, receive, send)

        with serving(guarded, listener):
            yield SimpleNamespace(url=url, runs=runs, headers=headers, server=server)

"""The library's steps, held to the issuer and the hosts that the config allows."""

from collections.abc import Sequence
from dataclasses import replace

import httpx2
from mcp.client.oauth import Challenge, Discovery, OAuthError, OAuthSteps, StepContext

from threadwire.adapters.http.client import trust
from threadwire.core.base import limits
from threadwire.core.base.text import cut_bytes, one_line
from threadwire.core.linking.servers import ProtectedServer, host_of

NOT_ALLOWED = "not_allowed"  # the reason of an `OAuthError` whose message is our own
_OFFLINE = "offline_access"
_QUOTED_BYTES = 200


class Steps(OAuthSteps):
    def __init__(self, server: ProtectedServer) -> None:
        self._server = server

    async def discover(self, ctx: StepContext, /) -> Discovery:
        server = self._server
        if not server.is_mcp:
            # The library has the issuer as the server's URL. Given a challenge, it sends no MCP request there.
            ctx = replace(ctx, challenge=Challenge(server_url=ctx.server_url, params={"resource_metadata": "none"}))
        found = await super().discover(ctx)
        metadata = found.authorization_server
        if not server.allows_issuer(metadata.issuer):
            named = _quoted(metadata.issuer)
            raise OAuthError(f"its issuer is {named}, which the config must name as issuer", reason=NOT_ALLOWED)
        # All are checked now, so that nobody links an account that could not be refreshed or revoked.
        for url in (metadata.authorization_endpoint, metadata.token_endpoint, metadata.revocation_endpoint):
            if url:
                self._check(url)
        return found

    async def select_scopes(self, ctx: StepContext, discovery: Discovery, /) -> list[str]:
        """Without `offline_access`, an OpenID provider gives no refresh token, and people sign in every hour."""
        scopes = await super().select_scopes(ctx, discovery)
        is_offered = _OFFLINE in discovery.authorization_server.scopes_supported
        return _once_each([*scopes, _OFFLINE]) if scopes and is_offered else scopes

    def http_client(self) -> httpx2.AsyncClient:
        async def before_sending(request: httpx2.Request) -> None:
            self._check(str(request.url))
            request.extensions["timeout"] = httpx2.Timeout(limits.OAUTH_CALL_TIME).as_dict()

        return httpx2.AsyncClient(verify=trust(""), trust_env=False, event_hooks={"request": [before_sending]})

    def _check(self, url: str) -> None:
        if not self._server.allows_address(url):
            field = "allowedHosts" if self._server.issuer else "issuer, or in allowedHosts"
            message = f"its sign-in leads to {_quoted(host_of(url))}, which the config must name in {field}"
            raise OAuthError(message, reason=NOT_ALLOWED)


def _once_each(scopes: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(scopes))


def _quoted(text: str) -> str:
    return cut_bytes(one_line(text), _QUOTED_BYTES)

"""The `Keyring` port. The library does discovery, PKCE, added scopes, and one refresh for all who race."""

import threading
from collections.abc import Awaitable, Callable, Sequence
from typing import Any
from urllib.parse import parse_qs, urlsplit

import anyio
import httpx2
from mcp.client.oauth import (
    AuthContext,
    AuthorizationRequiredError,
    Challenge,
    OAuthApp,
    OAuthError,
    OAuthUnavailableError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StepContext,
    StoredTokens,
    Tokens,
    UserAuth,
)

from threadwire.adapters.http.credentials import read_secret
from threadwire.adapters.oauth.discovery import NOT_ALLOWED, Steps
from threadwire.adapters.oauth.envelope import Envelope
from threadwire.adapters.oauth.token_store import TokenStore
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.base.ports import Runtime, Secrets, Store
from threadwire.core.config.oauth import is_scope
from threadwire.core.linking import pages
from threadwire.core.linking.ports import Authorization, NotLinked, SignInFailed, TokenRefused
from threadwire.core.linking.records import Link
from threadwire.core.linking.servers import ProtectedServer

_CLIENT_NAME = "Threadwire"
_AGAIN = "Open the link again."
_SENTENCES = {
    "access_denied": f"You declined, or the provider denied you access. If that was a mistake: {_AGAIN.lower()}",
    "expired": f"This sign-in has expired. {_AGAIN}",
    "client_rejected": "The provider refused the clientId or its secret. Tell whoever runs Threadwire.",
}


class OAuthKeyring:
    def __init__(
        self, owner: str, *, store: Store, secrets: Secrets, runtime: Runtime, kms: Any, key_id: str, pages_url: str
    ) -> None:
        self._owner = owner
        self._store = store
        self._secrets = secrets
        self._runtime = runtime
        self._pages_url = pages_url
        self._envelope = Envelope(kms, key_id, owner)
        self._lock = threading.Lock()
        self._held: dict[str, Tokens] | None = None  # by the server's fingerprint

    def token(self, server: ProtectedServer, refused: TokenRefused | None = None) -> str:
        with self._lock:
            if self._held is None or server.fingerprint not in self._held:  # they may have signed in since
                self._held = self._read_all()
            held = self._held.get(server.fingerprint)
        if held is None:
            raise NotLinked
        if refused or held.expires_soon:
            held = self._held[server.fingerprint] = self._renewed(server, held, refused)
        return held.access_token

    def begin(self, server: ProtectedServer, added_scopes: Sequence[str], browser: str) -> Authorization:
        async def work() -> Authorization:
            auth = self._auth(server)
            request = await auth.start_authorization(session_id=browser, additional_scopes=added_scopes)
            scopes = parse_qs(urlsplit(request.url).query).get("scope", [""])[0].split()
            return Authorization(request.url, request.state, tuple(scopes))

        return _for_a_page(server, work)

    def finish(self, server: ProtectedServer, callback_url: str, browser: str) -> None:
        async def work() -> None:
            await self._app(server).finish_authorization(callback_url, user_id=self._owner, session_id=browser)

        _for_a_page(server, work)

    def revoke(self, link: Link, server: ProtectedServer) -> bool:
        async def work(tokens: Tokens) -> bool:
            steps, settings = Steps(server), await self._settings(server, tokens.authorization_server.issuer)
            context = StepContext(server_url=_url(server), settings=settings, http_client_factory=steps.http_client)
            return await steps.revoke(context, tokens)

        try:
            return bool((tokens := self._tokens_in(link)) and anyio.run(work, tokens))
        except OAuthUnavailableError as error:
            raise _agent_error(error) from None
        except OAuthError:
            return False

    def _read_all(self) -> dict[str, Tokens]:
        """One query and one call of KMS, however many servers the turn uses."""
        links = self._store.query([Link], Link.key_of(self._owner))
        live = (link for link in links if not link.has_expired(self._runtime.now()))
        return {link.server.fingerprint: tokens for link in live if (tokens := self._tokens_in(link))}

    def _tokens_in(self, link: Link) -> Tokens | None:
        text = self._envelope.open(link.sealed, Link.key_of(self._owner, link.server.fingerprint))
        return StoredTokens.model_validate_json(text).tokens if text else None

    def _renewed(self, server: ProtectedServer, held: Tokens, refused: TokenRefused | None) -> Tokens:
        response = refused and httpx2.Response(refused.status, headers={"www-authenticate": refused.challenge})
        challenge = Challenge.from_response(response, _url(server)) if response else None

        async def work() -> Tokens | None:
            auth = self._auth(server, held.authorization_server.issuer)
            await auth.get_access_token(rejected_token=held.access_token if refused else None, challenge=challenge)
            return await auth.get_tokens()

        try:
            tokens = anyio.run(work)
        except AuthorizationRequiredError:
            tokens = None
        except OAuthError as error:
            raise _agent_error(error) from None
        if tokens is None:
            wanted = challenge.scopes if challenge and challenge.insufficient_scope else ()
            raise NotLinked([scope for scope in wanted if is_scope(scope)][: limits.OAUTH_SCOPES])
        return tokens

    def _auth(self, server: ProtectedServer, issuer: str = "") -> UserAuth:
        return self._app(server, issuer).auth(_url(server), user_id=self._owner)

    def _app(self, server: ProtectedServer, issuer: str = "") -> OAuthApp:
        steps = Steps(server)

        async def settings(_: AuthContext) -> ServerSettings:
            return await self._settings(server, issuer)

        return OAuthApp(
            _CLIENT_NAME,
            store=TokenStore(self._store, self._runtime, self._envelope, self._owner, server),
            redirect_uri=f"{self._pages_url}/{pages.CALLBACK}/{{issuer_hash}}",
            server_settings=settings,
            steps=steps,
            http_client_factory=steps.http_client,
        )

    async def _settings(self, server: ProtectedServer, known_issuer: str) -> ServerSettings:
        client = None
        if server.client_id:
            issuer = server.issuer or known_issuer or await _issuer_of(server)
            if not server.allows_issuer(issuer):
                raise OAuthError("the tokens are from an issuer that the config does not allow", reason=NOT_ALLOWED)
            client = RegisteredClient(issuer=issuer, client_id=server.client_id, client_secret=self._secret(server))
        # MCP requires `resource`. Elsewhere it is sent only if the config has one, since some issuers refuse it.
        left_out: dict[str, str | None] = {} if server.is_mcp or server.resource else {"resource": None}
        return ServerSettings(
            client=client,
            issuer=server.issuer or None,
            resource=server.resource or None,
            scopes=server.scopes or (None if server.is_mcp else ()),
            authorization_params=left_out | ({"audience": server.audience} if server.audience else {}),
            token_params=left_out,
            token_timeout=limits.OAUTH_CALL_TIME,
        )

    def _secret(self, server: ProtectedServer) -> str | None:
        """Read anew each time: that is rare, and a client whose secret was rotated would be refused."""
        try:
            return read_secret(self._secrets, path, fresh=True) if (path := server.client_secret_path) else None
        except AgentError as error:
            raise OAuthUnavailableError(f"{error.detail}: {server.client_secret_path}", reason=NOT_ALLOWED) from None


async def _issuer_of(server: ProtectedServer) -> str:
    steps = Steps(server)
    found = await steps.discover(StepContext(server_url=server.url, http_client_factory=steps.http_client))
    return found.authorization_server.issuer


def _url(server: ProtectedServer) -> str:
    """What the library takes for the server's address. It would send any other than an MCP server requests of MCP's."""
    return server.url if server.is_mcp else server.issuer


def _why(error: OAuthError) -> str:
    """The library's messages can quote a server, and its reasons cannot."""
    return str(error) if error.reason == NOT_ALLOWED else error.reason.replace("_", " ")


def _agent_error(error: OAuthError) -> AgentError:
    fault = Fault.UNREACHABLE if isinstance(error, OAuthUnavailableError) else Fault.UNAUTHORIZED
    return AgentError(fault, f"the authorization server failed: {_why(error)}")


def _for_a_page[T](server: ProtectedServer, work: Callable[[], Awaitable[T]]) -> T:
    try:
        return anyio.run(work)
    except PreRegistrationRequiredError as error:
        fix = f"Whoever runs Threadwire must register a client there with the redirect URI {error.redirect_uri}"
        raise SignInFailed(
            f"The provider of {server.name} needs a clientId. {fix}, and name it in the config."
        ) from None
    except OAuthError as error:
        advice = "Tell whoever runs Threadwire." if error.reason == NOT_ALLOWED else _AGAIN
        general = f"The sign-in for {server.name} failed: {_why(error)}. {advice}"
        raise SignInFailed(_SENTENCES.get(error.reason, general)) from None

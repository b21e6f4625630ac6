"""The `ChatSignIn` port: Sign in with Slack, which is OpenID Connect. It has no PKCE, so a nonce binds the code."""

import hmac
from typing import Any
from urllib.parse import urlencode

import httpx
import jwt

from threadwire.core.base import limits
from threadwire.core.base.ports import Json, SecretMissing, Secrets
from threadwire.core.linking.ports import SignedIn, SignInFailed

ISSUER = "https://slack.com"
USER_CLAIM = f"{ISSUER}/user_id"
TEAM_CLAIM = f"{ISSUER}/team_id"
_ORGANISATION_CLAIM = f"{ISSUER}/enterprise_id"
_OUR_FAULT = ("invalid_client_id", "bad_client_secret", "bad_redirect_uri")
_NOT_CONFIRMED = "Slack did not confirm who you are. Open the link again."


class SlackSignIn:
    """`credentials` is the `<namespace>/<name>` of the Slack app's secrets."""

    def __init__(self, http: httpx.Client, api_url: str, secrets: Secrets, credentials: str) -> None:
        self._http = http
        self._site = api_url.rstrip("/").removesuffix("/api")
        self._secrets = secrets
        self._credentials = credentials

    def url(self, redirect_uri: str, state: str, nonce: str, home: str) -> str:
        query = {"response_type": "code", "scope": "openid", "client_id": self._secret("clientId")}
        query |= {"redirect_uri": redirect_uri, "state": state, "nonce": nonce} | ({"team": home} if home else {})
        return f"{self._site}/openid/connect/authorize?{urlencode(query)}"

    def identify(self, code: str, redirect_uri: str, nonce: str) -> SignedIn:
        client = {"client_id": self._secret("clientId"), "client_secret": self._secret("clientSecret")}
        form = client | {"grant_type": "authorization_code", "code": code, "redirect_uri": redirect_uri}
        answer = self._call("POST", "/api/openid.connect.token", data=form)
        if answer.get("error") in _OUR_FAULT:
            raise SignInFailed(f"Slack refused this app's sign-in ({answer['error']}). Tell whoever runs Threadwire.")
        claims = self._verified(str(answer.get("id_token")), client["client_id"]) if answer.get("ok") else {}
        if not hmac.compare_digest(str(claims.get("nonce")).encode(), nonce.encode()):
            raise SignInFailed(_NOT_CONFIRMED)
        homes = (claims[TEAM_CLAIM], claims.get(_ORGANISATION_CLAIM))
        return SignedIn(claims[USER_CLAIM], frozenset(filter(None, homes)))

    def _verified(self, id_token: str, client_id: str) -> Json:
        try:
            keys = jwt.PyJWKSet.from_dict(self._call("GET", "/openid/connect/keys"))
            return jwt.decode(
                id_token,
                keys[jwt.get_unverified_header(id_token)["kid"]],
                algorithms=["RS256"],
                audience=client_id,
                issuer=ISSUER,
                leeway=limits.MINUTE,
                options={"require": ["exp", USER_CLAIM, TEAM_CLAIM]},
            )
        except jwt.PyJWTError, KeyError:
            raise SignInFailed(_NOT_CONFIRMED) from None

    def _call(self, method: str, path: str, **options: Any) -> Json:
        try:
            response = self._http.request(method, self._site + path, timeout=limits.OAUTH_CALL_TIME, **options)
            return dict(response.raise_for_status().json())
        except httpx.HTTPError, ValueError, TypeError:
            raise SignInFailed("Slack could not be reached. Open the link again in a moment.") from None

    def _secret(self, key: str) -> str:
        path = f"{self._credentials}/{key}"
        try:
            return self._secrets.get(path)
        except SecretMissing:
            fix = f"Whoever runs Threadwire must run: threadwire secret set {path}"
            raise SignInFailed(f"Signing in with Slack is not set up. {fix}") from None

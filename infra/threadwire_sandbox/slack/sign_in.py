"""Sign in with Slack, as its OpenID Connect documentation describes it. A page asks who the browser's user is."""

import hmac
import time
from functools import cached_property
from html import escape
from secrets import token_hex
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
lazy import jwt
lazy from cryptography.hazmat.primitives.asymmetric import rsa

from threadwire_sandbox.slack.workspace import Workspace

CLIENT_ID = "1000.sandbox"
CLIENT_SECRET = "sandbox-client-secret"

_ISSUER = "https://slack.com"
_KEY_ID = "sandbox"
_CODE_TIME = 10 * 60
_TOKEN_TIME = 5 * 60


class _Code(NamedTuple):
    user: str
    nonce: str
    redirect_uri: str
    expires_at: float


class SignInWithSlack:
    """`redirect_uri` is the one that the app's manifest registers."""

    def __init__(self, workspace: Workspace, redirect_uri: str) -> None:
        self._workspace = workspace
        self._redirect_uri = redirect_uri
        self._codes: dict[str, _Code] = {}

    def routes(self) -> list[Route]:
        """They must come before those of the Web API, whose pattern also matches the second."""
        return [
            Route("/slack/openid/connect/authorize", self._authorize),
            Route("/slack/api/openid.connect.token", self._token, methods=["POST"]),
            Route("/slack/openid/connect/keys", self._keys),
        ]

    @cached_property
    def _key(self) -> rsa.RSAPrivateKey:
        return rsa.generate_private_key(public_exponent=65537, key_size=2048)

    async def _authorize(self, request: Request) -> Response:
        query = dict(request.query_params)
        expected = {"response_type": "code", "client_id": CLIENT_ID, "redirect_uri": self._redirect_uri}
        wrong = [name for name, value in expected.items() if query.get(name) != value]
        if wrong or "openid" not in query.get("scope", "").replace(",", " ").split():
            return PlainTextResponse(f"Invalid {', '.join(wrong) or 'scope'}", 400)
        people = {id: user.name for id, user in self._workspace.users.items() if not (user.bot or user.deleted)}
        if "as" not in query:
            return HTMLResponse(_chooser(query, people | {"": "Cancel"}))
        answer = {"error": "access_denied"}
        if query["as"] in people:
            answer = {"code": token_hex()}
            expires_at = time.time() + _CODE_TIME
            self._codes[answer["code"]] = _Code(query["as"], query.get("nonce", ""), self._redirect_uri, expires_at)
        return RedirectResponse(f"{self._redirect_uri}?{urlencode(answer | {'state': query.get('state', '')})}", 302)

    async def _token(self, request: Request) -> Response:
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        if form.get("client_id") != CLIENT_ID:
            return _refusal("invalid_client_id")
        if not hmac.compare_digest(form.get("client_secret", "").encode(), CLIENT_SECRET.encode()):
            return _refusal("bad_client_secret")
        code, now = self._codes.pop(form.get("code", ""), None), int(time.time())
        if not code or code.expires_at < now:
            return _refusal("invalid_code")
        if form.get("redirect_uri") != code.redirect_uri:
            return _refusal("bad_redirect_uri")
        claims = {"iss": _ISSUER, "sub": code.user, "aud": CLIENT_ID, "iat": now, "exp": now + _TOKEN_TIME}
        claims |= {"nonce": code.nonce, f"{_ISSUER}/user_id": code.user}
        claims[f"{_ISSUER}/team_id"] = self._workspace.users[code.user].team
        id_token = jwt.encode(claims, jwt.Key.load(self._key, "RS256"), "RS256", {"kid": _KEY_ID})
        return JSONResponse({"ok": True, "access_token": "xoxp-sandbox", "token_type": "Bearer", "id_token": id_token})

    async def _keys(self, _: Request) -> Response:
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        return JSONResponse({"keys": [{**key, "kid": _KEY_ID, "alg": "RS256"}]})


def _refusal(error: str) -> Response:
    return JSONResponse({"ok": False, "error": error})


def _chooser(query: dict[str, str], choices: dict[str, str]) -> str:
    items = (
        f'<li><a href="?{escape(urlencode(query | {"as": id}))}">{escape(name)}</a></li>'
        for id, name in choices.items()
    )
    title = "Sign in with the sandbox's Slack"
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
    return (
        f"{head}<h1>{title}</h1><p>Real Slack knows who you are. Who are you here?</p><ul>{''.join(items)}</ul></html>"
    )

"""A small, strict OAuth server whose faults a test chooses. tests/interop has a real one.

It requires PKCE and exact redirect URIs, rotates refresh tokens, and ends a grant whose spent refresh token comes back.
A browser says who it is with `login=NAME` on the authorization URL, and declines with an empty one.
"""

import base64
import hashlib
import json
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from secrets import token_hex
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.http_stub import Response, as_json, stub

CLIENT_ID, CLIENT_SECRET = "threadwire", "client-secret-of-the-test"


@dataclass
class Grant:
    subject: str
    scopes: list
    resource: str | None
    client: str
    refresh_token: str = ""
    is_revoked: bool = False


class AuthorizationServer:
    def __init__(self):
        self._lock = threading.Lock()
        self.reset()

    def reset(self):
        self.lifetime = 3600
        self.is_down = False
        self.metadata = {}  # changes to what it publishes
        self.grants, self.refreshes = [], 0
        self.tokens = {}  # each token that it issued, with its grant and the time at which it runs out
        self._codes, self._redirects = {}, {}

    def introspect(self, token):
        """As RFC 7662 would, with None for a token that is not active."""
        grant, expires_at = self.tokens.get(token, (None, 0))
        if not token.startswith("access-") or expires_at < time.time() or grant.is_revoked:
            return None
        return {"sub": grant.subject, "scope": " ".join(grant.scopes), "aud": grant.resource}

    def respond(self, request):
        if self.is_down:
            return as_json({}, 503)
        parts = urlsplit(request.path)
        pages = {"/authorize": self._authorize, "/token": self._token, "/revoke": self._revoke}
        with self._lock:
            if parts.path == "/.well-known/oauth-authorization-server":
                return as_json(self._metadata() | self.metadata)
            if parts.path == "/register":
                asked, id = json.loads(request.body), token_hex()
                self._redirects[id] = asked["redirect_uris"]
                return as_json(asked | {"client_id": id, "token_endpoint_auth_method": "none"}, 201)
            if parts.path in pages:
                return pages[parts.path](dict(parse_qsl(parts.query or request.body.decode())))
        return as_json({}, 404)

    def _metadata(self):
        endpoints = {"authorization": "authorize", "token": "token", "registration": "register", "revocation": "revoke"}
        return {
            "issuer": self.url,
            **{f"{name}_endpoint": f"{self.url}/{path}" for name, path in endpoints.items()},
            "scopes_supported": ["offline_access"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["client_secret_post", "none"],
            "authorization_response_iss_parameter_supported": True,
        }

    def _authorize(self, query):
        assert query["code_challenge_method"] == "S256"
        assert query["client_id"] == CLIENT_ID or query["redirect_uri"] in self._redirects[query["client_id"]]
        answer = {"code": token_hex()} if "login" in query else {"error": "access_denied"}
        self._codes[answer.get("code")] = query
        location = f"{query['redirect_uri']}?{urlencode(answer | {'state': query['state'], 'iss': self.url})}"
        return Response(302, headers={"Location": location})

    def _token(self, form):
        if not self._is_client(form):
            return as_json({"error": "invalid_client"}, 401)
        grant = self._refreshed(form) if form["grant_type"] == "refresh_token" else self._granted(form)
        if not grant or (grant.client, grant.resource) != (form["client_id"], form.get("resource")):
            return as_json({"error": "invalid_grant"}, 400)
        access, grant.refresh_token = f"access-{token_hex()}", f"refresh-{token_hex()}"
        self.tokens |= {access: (grant, time.time() + self.lifetime), grant.refresh_token: (grant, 0)}
        tokens = {"access_token": access, "token_type": "Bearer", "expires_in": self.lifetime}
        return as_json(tokens | ({"refresh_token": grant.refresh_token} if "offline_access" in grant.scopes else {}))

    def _granted(self, form):
        asked = self._codes.pop(form["code"], {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if (asked.get("code_challenge"), asked.get("redirect_uri")) != (challenge.decode(), form["redirect_uri"]):
            return None
        self.grants.append(
            Grant(asked["login"], asked.get("scope", "").split(), asked.get("resource"), asked["client_id"])
        )
        return self.grants[-1]

    def _refreshed(self, form):
        self.refreshes += 1
        grant, _ = self.tokens[form["refresh_token"]]
        grant.is_revoked |= grant.refresh_token != form["refresh_token"]
        return None if grant.is_revoked else grant

    def _revoke(self, form):
        if not self._is_client(form):
            return as_json({"error": "invalid_client"}, 401)
        self.tokens[form["token"]][0].is_revoked = True
        return as_json({})

    def _is_client(self, form):
        id = form.get("client_id")
        return id in self._redirects or (id, form.get("client_secret")) == (CLIENT_ID, CLIENT_SECRET)


@contextmanager
def authorization_server():
    server = AuthorizationServer()
    with stub(server.respond) as http:
        server.url, server.requests = http.url, http.requests
        yield server

"""Strict stand-ins for what guards an agent: a bearer token, an OAuth2 server, IAM, and Bedrock AgentCore.

Each lets a request through to a real agent only if it carries the right proof, and lists the rest in `refused`.
"""

import base64
import hashlib
import hmac
import re
import uuid
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection, HTTPException
from urllib.parse import parse_qsl, quote, unquote_plus, urlsplit

from tests.support.http_stub import Cut, Response, as_json, rpc_error, stub

RUNTIME_ARN = "arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/sre-AbCdEf1234"
SESSION_HEADER = "X-Amzn-Bedrock-AgentCore-Runtime-Session-Id"
_ALWAYS_PASSED = ("Host", "Accept", "Content-Type", "Content-Length", "traceparent", SESSION_HEADER)
_SIGNATURE = r"AWS4-HMAC-SHA256 Credential=([^/]+)/(\S+), SignedHeaders=(\S+), Signature=([0-9a-f]{64})"


def forward(request, agent, path=None, headers=None):
    connection = HTTPConnection(urlsplit(agent.url).netloc)
    connection.request(request.method, path or request.path, request.body, headers or dict(request.headers))
    response = connection.getresponse()

    def body():
        with closing(connection):
            try:
                yield from iter(response.read1, b"")
            except HTTPException:
                raise Cut from None

    return Response(response.status, body(), {"Content-Type": response.headers["Content-Type"]})


class _Gateway:
    def __init__(self, agent):
        self.agent = agent
        self.refused = []

    def __getattr__(self, name):
        return getattr(self.agent, name)  # `runs`, `tool_runs` and `release`

    def refuse(self, why, response):
        self.refused.append(why)
        return response

    @contextmanager
    def serving(self, tls=None):
        with stub(self.respond, tls) as server:
            self.url, self.requests = server.url, server.requests
            yield self


class _Bearer(_Gateway):
    token = ""

    @property
    def backend(self):
        return {"url": self.url}

    def respond(self, request):
        given = request.headers.get("Authorization", "")
        if given != f"Bearer {self.token}":
            return self.refuse("token", as_json({"error": f"invalid_token: {given}"}, 401))
        return forward(request, self.agent)


def bearer_gateway(agent, token, tls=None):
    """Set `token` to rotate it. A refusal repeats the token that it was given, as careless servers do."""
    gateway = _Bearer(agent)
    gateway.token = token
    return gateway.serving(tls)


class _OAuth2(_Gateway):
    client_id, client_secret, scope = "threadwire", "s3cret+/ :&=", "agents.invoke"
    secret_path = "default/oauth/token"
    expires_in = 3600
    client_in_form = False  # the client is registered for `client_secret_post`, and not for Basic

    def __init__(self, agent):
        super().__init__(agent)
        self.tokens = []  # clear it to revoke them

    @property
    def backend(self):
        grant = {"tokenUrl": f"{self.url}/token", "clientId": self.client_id, "scopes": [self.scope]}
        return {"url": self.url, "auth": {"oauth2": {**grant, "clientSecretRef": {"name": "oauth"}}}}

    def respond(self, request):
        if request.path == "/token":
            return self._grant(request)
        if request.headers.get("Authorization") not in [f"Bearer {token}" for token in self.tokens]:
            return self.refuse("token", as_json({"error": "invalid_token"}, 401))
        return forward(request, self.agent)

    def _grant(self, request):
        form = dict(parse_qsl(request.body.decode()))
        basic = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        in_form = [form.get("client_id"), form.get("client_secret")]
        client = in_form if self.client_in_form else [unquote_plus(part) for part in basic.split(":")]
        is_form = request.method == "POST" and request.headers["Content-Type"] == "application/x-www-form-urlencoded"
        for error, status, fine in [
            ("invalid_request", 400, is_form and not (basic and any(in_form))),
            ("invalid_client", 401, client == [self.client_id, self.client_secret]),
            ("unsupported_grant_type", 400, form.get("grant_type") == "client_credentials"),
            ("invalid_scope", 400, form.get("scope") == self.scope),
        ]:
            if not fine:
                return self.refuse(error, as_json({"error": error}, status))
        self.tokens.append(uuid.uuid4().hex)
        return as_json({"access_token": self.tokens[-1], "token_type": "Bearer", "expires_in": self.expires_in})


def oauth2_gateway(agent):
    """A token endpoint and the agent behind it. Store `client_secret` at `secret_path`."""
    return _OAuth2(agent).serving()


class _Iam(_Gateway):
    def __init__(self, agent, service, keys=None):
        super().__init__(agent)
        self.service, self.keys = service, keys or {"test": "test"}

    @property
    def backend(self):
        return {"url": f"{self.url}/prod", "auth": {"sigv4": {"service": self.service, "region": "us-east-1"}}}

    def respond(self, request):
        path, _, query = request.path.partition("?")
        if not self._signed(request, path, query):
            return self.refuse("signature", as_json({"message": "The request signature does not match"}, 403))
        return self._admit(request, path, query)

    def _admit(self, request, path, query):
        return forward(request, self.agent, path.removeprefix("/prod") or "/")

    def _signed(self, request, path, query):
        """Signature Version 4, worked out here and not by the library that signed."""
        headers = request.headers
        if not (match := re.fullmatch(_SIGNATURE, headers.get("Authorization", ""))):
            return False
        key_id, scope, names, signature = match.groups()
        date, covered = headers["X-Amz-Date"], names.split(";")
        canonical = [
            request.method,
            quote(path),  # every service but S3 encodes the path a second time
            "&".join(sorted(query.split("&"))),
            "".join(f"{name}:{' '.join(headers[name].split())}\n" for name in covered),
            names,
            hashlib.sha256(request.body).hexdigest(),
        ]
        digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
        key = f"AWS4{self.keys.get(key_id)}".encode()
        for piece in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{date}\n{scope}\n{digest}"]:
            key = hmac.digest(key, piece.encode(), "sha256")
        return (
            key.hex() == signature
            and scope == f"{date[:8]}/us-east-1/{self.service}/aws4_request"
            and {"host", *(name.lower() for name in headers if name.lower().startswith("x-amz"))} <= set(covered)
            and abs(datetime.now(UTC) - datetime.fromisoformat(date)) < timedelta(minutes=5)
        )


def iam_gateway(agent, service):
    """An API Gateway stage (`execute-api`) or a function URL (`lambda`) that IAM protects."""
    return _Iam(agent, service).serving()


class _AgentCore(_Iam):
    def __init__(self, agent, keys, allowlist):
        super().__init__(agent, "bedrock-agentcore", keys)
        self.allowlist = allowlist
        self.live_sessions = set()
        self.sessions = []  # of each call that was let through

    @property
    def backend(self):
        return {"agentCore": {"arn": RUNTIME_ARN, "qualifier": "prod"}}

    @property
    def environment(self):
        return {"AWS_ENDPOINT_URL_BEDROCK_AGENTCORE": self.url}

    def _admit(self, request, path, query):
        route = path.removeprefix(f"/runtimes/{quote(RUNTIME_ARN, safe='')}/")
        if (
            route not in ("invocations", "invocations/.well-known/agent-card.json", "stopruntimesession")
            or query != "qualifier=prod"
        ):
            return self.refuse("path", rpc_error(-32051, "Resource not found", 404))
        if not re.fullmatch(r"[a-zA-Z0-9][\w-]{32,255}", request.headers.get(SESSION_HEADER, "")):
            return self.refuse("session", rpc_error(-32052, "Validation error", 400))
        session = request.headers[SESSION_HEADER]
        if route == "stopruntimesession":
            self.live_sessions.discard(session)
            return as_json({})
        self.sessions.append(session)
        self.live_sessions.add(session)
        passed = {name.lower() for name in (*_ALWAYS_PASSED, *self.allowlist)}
        headers = {name: value for name, value in request.headers.items() if name.lower() in passed}
        response = forward(request, self.agent, route.removeprefix("invocations") or "/", headers)
        if response.status >= 300:
            list(response.body)
            return rpc_error(-32055, "Runtime client error", 424)
        return response


def agentcore(agent, keys=None, allowlist=("A2A-Version", "A2A-Extensions")):
    """`keys` are secret keys by access key id. The caller needs `environment` among its variables.

    `allowlist` is the runtime's `requestHeaderAllowlist`, here as the manual says to set it. A new runtime's is empty.
    """
    return _AgentCore(agent, keys, allowlist).serving()

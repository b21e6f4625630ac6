"""AgentBackend: where an A2A agent is, and how to prove to it who is calling."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from threadwire.core.base import limits
from threadwire.core.config.resource import Resource, SecretRef, Section
from threadwire.core.config.values import Duration, Namespaces, Region, Url, between, shaped

_IDENTITY_HEADERS = {
    "authorization",
    "proxy-authorization",
    "cookie",
    "x-user-id",
    "x-agent-name",
    "x-share-token",
    "x-kagent-insecure-runtime-identity",
    "x-amzn-bedrock-agentcore-runtime-session-id",
    "x-amzn-bedrock-agentcore-runtime-user-id",
}
_TRANSPORT_HEADERS = {"host", "connection", "content-length", "content-type", "transfer-encoding"}
_RUNTIME_ARN = r"arn:aws[a-z-]*:bedrock-agentcore:([a-z0-9-]+):[0-9]{12}:runtime/[A-Za-z0-9_-]+"
_SIGNED_HOST = r"https://[^/.]+\.(execute-api|lambda-url)\.([a-z0-9-]+)\.(?:amazonaws\.com|on\.aws)(?:/|$)"

HeaderValue = Annotated[
    str,
    shaped(r"[!-~]([ -~]*[!-~])?", limits.HEADER_VALUE_BYTES, "one line of ASCII text with no space at either end"),
]
Word = Annotated[str, shaped(r"[!-~]+", limits.URL_BYTES, "ASCII text with no spaces")]


class Header(Section):
    name: Annotated[
        str, shaped(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", limits.HEADER_NAME_BYTES, "a header's name, such as X-Team")
    ]
    value: HeaderValue | None = None
    value_secret_ref: SecretRef | None = None

    @field_validator("name")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name.lower() in _IDENTITY_HEADERS:
            raise ValueError(f"{name} says who is calling. Remove it, and use the Binding's identity or spec.auth.")
        if name.lower() in _TRANSPORT_HEADERS:
            raise ValueError(f"{name} is set for each request. Remove it.")
        return name


class SigV4(Section):
    """Sign requests with the function's role. An API Gateway or Lambda URL, or agentCore, gives service and region."""

    service: Annotated[str, shaped(r"[a-z0-9-]+", 64, "a signing name, such as execute-api or lambda")]
    region: Region
    resource_arn: Annotated[str, shaped(r"arn:[!-~]+", limits.URL_BYTES, "the ARN of what is called")] | None = None


class OAuth2(Section):
    """The client credentials grant."""

    token_url: Url
    client_id: Word
    client_secret_ref: SecretRef
    scopes: list[Word] = Field(default_factory=list, max_length=limits.OAUTH_SCOPES)
    audience: Word | None = None


class Auth(Section):
    sigv4: SigV4 | None = Field(default=None, alias="sigv4")
    oauth2: OAuth2 | None = Field(default=None, alias="oauth2")


class AgentCore(Section):
    arn: Annotated[
        str,
        shaped(
            _RUNTIME_ARN,
            limits.URL_BYTES,
            "a runtime's ARN, such as arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/sre-AbCdEf1234",
        ),
    ]
    qualifier: Annotated[str, shaped(r"[A-Za-z0-9_]+", 48, "the name of an endpoint, such as DEFAULT")] | None = None

    @property
    def region(self) -> str:
        return self.arn.split(":")[3]


class Tls(Section):
    ca_secret_ref: SecretRef | None = None


class BackendSpec(Section):
    dialect: Literal["a2a", "kagent-v1"] = "a2a"
    url: Url | None = None
    agent_core: AgentCore | None = None
    headers: list[Header] = Field(default_factory=list, max_length=limits.HEADERS)
    auth: Auth = Field(default_factory=Auth)
    tls: Tls = Field(default_factory=Tls)
    session_idle: Annotated[Duration, between(1, limits.THREAD_TTL_MAX)] | None = None
    allowed_namespaces: Namespaces = Field(default_factory=list)

    @classmethod
    def completed(cls, written: dict[str, Any]) -> dict[str, Any]:
        if "agentCore" in written:
            written = {"sessionIdle": "15m", **written, "auth": written.get("auth") or "sigv4"}
        auth = {"sigv4": None} if written.get("auth") == "sigv4" else written.get("auth")
        if isinstance(auth, dict) and "sigv4" in auth and isinstance(auth["sigv4"], dict | None):
            return {**written, "auth": {**auth, "sigv4": {**_signing(written), **(auth["sigv4"] or {})}}}
        return written


def _signing(spec: dict[str, Any]) -> dict[str, str]:
    """The service and region that an agent's address gives away."""
    if "agentCore" in spec:
        arn = spec["agentCore"].get("arn") if isinstance(spec["agentCore"], dict) else None
        runtime = re.fullmatch(_RUNTIME_ARN, str(arn))
        # A wrong ARN is refused by itself, and a missing region would only repeat that fault.
        return {"service": "bedrock-agentcore", "region": runtime[1] if runtime else "us-east-1"}
    host = re.match(_SIGNED_HOST, str(spec.get("url")))
    return {"service": host[1].removesuffix("-url"), "region": host[2]} if host else {}


class AgentBackend(Resource):
    """An A2A server."""

    kind: Literal["AgentBackend"]
    spec: BackendSpec

    @property
    def authenticates(self) -> bool:
        """Whether the backend itself fills the Authorization header."""
        return bool(self.spec.auth.sigv4 or self.spec.auth.oauth2)

    def admits(self, namespace: str) -> bool:
        return super().admits(namespace) or namespace in self.spec.allowed_namespaces

    def agent_secrets(self) -> list[SecretRef]:
        oauth2 = self.spec.auth.oauth2
        refs = [header.value_secret_ref for header in self.spec.headers]
        refs += [self.spec.tls.ca_secret_ref, oauth2.client_secret_ref if oauth2 else None]
        return [ref for ref in refs if ref]

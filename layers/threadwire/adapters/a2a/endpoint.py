"""Where a Binding's agent is, and the headers that say who calls it."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import quote

import httpx

from threadwire.adapters.http.client import Exchange, Hangup, HttpRequest, trust
from threadwire.adapters.http.credentials import (
    configured_headers,
    header_value,
    oauth2_token,
    read_secret,
    require_private_if_cleartext,
    signed,
)
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.agents.port import Conversation
from threadwire.core.base.ports import Secrets
from threadwire.core.config import AgentBackend, Binding
from threadwire.core.config.resource import Resource, SecretRef
from threadwire.core.linking.ports import Credential, TokenRefused

_CARD_PATH = "/.well-known/agent-card.json"
_SESSION_HEADER = "X-Amzn-Bedrock-AgentCore-Runtime-Session-Id"


def warm() -> None:
    """Do at start-up what the first call would wait for: load the trusted certificates, and the transport."""
    httpx.HTTPTransport(verify=trust("")).close()


class Endpoint:
    def __init__(
        self,
        backend: AgentBackend,
        binding: Binding,
        conversation: Conversation,
        secrets: Secrets,
        credential: Credential | None = None,
    ) -> None:
        self._backend, self._binding, self._conversation, self._secrets = backend, binding, conversation, secrets
        self.credential = credential  # of the person whose turn it is, for a Binding with `identity.person`
        self.url = _url(backend, binding)
        self.on_agentcore = backend.spec.agent_core is not None
        base, mark, query = self.url.partition("?")
        self.card_url = base.rstrip("/") + _CARD_PATH + mark + query
        # A gateway may route by header, so two Bindings at one URL need not reach one agent.
        self.key = (self.url, backend.id, binding.id)

    def for_probe(self) -> Endpoint:
        """The same agent, as no person, and in an AgentCore session that no thread uses."""
        return Endpoint(self._backend, self._binding, self._conversation._replace(thread="probe"), self._secrets)

    @property
    def wants_a_person(self) -> bool:
        return self._binding.spec.identity.person is not None

    def stop_session(self, seconds: float) -> None:
        """AgentCore's `StopRuntimeSession`. It bills a session's memory for as long as requests keep it alive."""
        url = self.url.replace("/invocations", "/stopruntimesession")
        body = json.dumps({"clientToken": str(uuid.uuid4())}).encode()
        request = HttpRequest("POST", url, {"Content-Type": "application/json"}, body, repeatable=True)
        with self.exchange(request, seconds, Hangup()):
            pass

    @property
    def lost_headers_advice(self) -> str:
        """What to do when the agent does not see `A2A-Version`."""
        if not self.on_agentcore:
            return "the A2A-Version header may not be reaching it"
        user = ["X-User-Id"] if self._binding.spec.identity.user_id else []
        names = ["A2A-Version", "A2A-Extensions", *user, *(header.name for header in self._backend.spec.headers)]
        return f"AgentCore drops headers that are not on the runtime's requestHeaderAllowlist; add {', '.join(names)}"

    @contextmanager
    def exchange(self, request: HttpRequest, seconds: float, hangup: Hangup) -> Iterator[Exchange]:
        """The response to a request. After a 401 or 403 it is sent once more, in case the credentials have rotated."""
        if self._sends_credentials:
            require_private_if_cleartext(request.url)
        refused = None
        for fresh in (False, True):
            if self.credential:
                bearer = {"Authorization": f"Bearer {self.credential.token(refused)}"}
                request = replace(request, headers={**request.headers, **bearer})
            ca_ref = self._backend.spec.tls.ca_secret_ref
            ca_pem = self._secret(ca_ref, self._backend, fresh) if ca_ref else ""
            try:
                identified = self._identified(request, ca_pem, hangup, fresh)
            except AgentError as error:  # the token endpoint can refuse a stale secret too
                if fresh or error.fault != Fault.UNAUTHORIZED:
                    raise
                continue
            with Exchange(identified, seconds, trust(ca_pem), hangup) as exchange:
                if fresh or exchange.status not in (401, 403):
                    yield exchange
                    return
                refused = TokenRefused.of(exchange.status, exchange.challenge)

    @property
    def _sends_credentials(self) -> bool:
        in_headers = any(header.value_secret_ref for header in self._backend.spec.headers)
        has_token = self._binding.spec.identity.token_secret_ref or self.credential
        return in_headers or self._backend.authenticates or bool(has_token)

    def _identified(self, request: HttpRequest, ca_pem: str, hangup: Hangup, fresh: bool) -> HttpRequest:
        spec, identity = self._backend.spec, self._binding.spec.identity
        headers = {"traceparent": f"00-{self._conversation.correlation_id}-{os.urandom(8).hex()}-01"}
        headers |= configured_headers(spec.headers, lambda ref: self._secret(ref, self._backend, fresh))
        if identity.user_id:
            headers["X-User-Id"] = identity.user_id
        if identity.token_secret_ref:
            token = header_value(self._secret(identity.token_secret_ref, self._binding, fresh))
            headers["Authorization"] = f"Bearer {token}"
        if oauth2 := spec.auth.oauth2:
            secret = self._secret(oauth2.client_secret_ref, self._backend, fresh)
            headers["Authorization"] = f"Bearer {oauth2_token(oauth2, secret, ca_pem, hangup, fresh=fresh)}"
        if spec.agent_core:
            # A session is a machine of its own, and only that machine knows the thread's tasks.
            thread = f"{self._binding.id}/{self._conversation.thread}"
            headers[_SESSION_HEADER] = hashlib.sha256(thread.encode()).hexdigest()
        once_each = {name.lower(): value for name, value in (headers | request.headers).items()}
        request = HttpRequest(request.method, request.url, once_each, request.body, request.repeatable)
        return signed(request, spec.auth.sigv4) if spec.auth.sigv4 else request

    def _secret(self, ref: SecretRef, owner: Resource, fresh: bool) -> str:
        return read_secret(self._secrets, ref.path(owner.metadata.namespace), fresh=fresh)


def _url(backend: AgentBackend, binding: Binding) -> str:
    spec = backend.spec
    if runtime := spec.agent_core:
        domain = "amazonaws.com.cn" if runtime.arn.startswith("arn:aws-cn:") else "amazonaws.com"
        override = os.environ.get("AWS_ENDPOINT_URL_BEDROCK_AGENTCORE") or os.environ.get("AWS_ENDPOINT_URL")
        service = override or f"https://bedrock-agentcore.{runtime.region}.{domain}"
        query = f"?qualifier={runtime.qualifier}" if runtime.qualifier else ""
        return f"{service.rstrip('/')}/runtimes/{quote(runtime.arn, safe='')}/invocations{query}"
    url = spec.url or ""
    if spec.dialect == "kagent-v1":
        agent = binding.spec.agent
        namespace = agent.namespace or binding.metadata.namespace
        return f"{url.rstrip('/')}/agents/{namespace}/{quote(agent.name or '', safe='')}"
    return url

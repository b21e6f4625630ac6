"""Where a Binding's agent is, and the headers that say who calls it."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

import httpx

from threadwire.adapters.http.client import Call, Exchange, Hangup, trust
from threadwire.adapters.http.credentials import configured_headers, header_value, oauth2_token, read_secret, signed
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.agents.port import Conversation
from threadwire.core.base.ports import Secrets
from threadwire.core.config import AgentBackend, Binding
from threadwire.core.config.resource import Resource, SecretRef

_CARD_PATH = "/.well-known/agent-card.json"
_SESSION_HEADER = "X-Amzn-Bedrock-AgentCore-Runtime-Session-Id"


def warm() -> None:
    """Do at start-up what the first call would wait for: load the trusted certificates, and the transport."""
    httpx.HTTPTransport(verify=trust("")).close()


class Endpoint:
    def __init__(self, backend: AgentBackend, binding: Binding, conversation: Conversation, secrets: Secrets) -> None:
        self._backend, self._binding, self._conversation, self._secrets = backend, binding, conversation, secrets
        self.url = _url(backend, binding)
        self.on_agentcore = backend.spec.agent_core is not None
        base, mark, query = self.url.partition("?")
        self.card_url = base.rstrip("/") + _CARD_PATH + mark + query
        # A gateway may route by header, so two Bindings at one URL need not reach one agent.
        self.key = (self.url, backend.id, binding.id)

    @contextmanager
    def exchange(self, call: Call, seconds: float, hangup: Hangup) -> Iterator[Exchange]:
        """The response to a call. A refusal is tried once more with credentials read anew: they may have rotated."""
        for fresh in (False, True):
            ca_ref = self._backend.spec.tls.ca_secret_ref
            ca_pem = self._secret(ca_ref, self._backend, fresh) if ca_ref else ""
            try:
                call_as_us = self._identified(call, ca_pem, hangup, fresh)
            except AgentError as error:  # the token endpoint can refuse a stale secret too
                if fresh or error.fault != Fault.UNAUTHORIZED:
                    raise
                continue
            with Exchange(call_as_us, seconds, trust(ca_pem), hangup) as exchange:
                if fresh or exchange.status not in (401, 403):
                    yield exchange
                    return

    def _identified(self, call: Call, ca_pem: str, hangup: Hangup, fresh: bool) -> Call:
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
        once_each = {name.lower(): value for name, value in (headers | call.headers).items()}
        call = Call(call.method, call.url, once_each, call.body, call.repeatable)
        return signed(call, spec.auth.sigv4) if spec.auth.sigv4 else call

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

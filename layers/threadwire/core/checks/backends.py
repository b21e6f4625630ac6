"""The rules of an AgentBackend that reach beyond one field."""

from collections.abc import Iterator, Sequence

from threadwire.core.checks.scope import Scope
from threadwire.core.config.backend import AgentBackend, Header
from threadwire.core.config.faults import Problem


def problems(backend: AgentBackend, scope: Scope) -> Iterator[Problem]:
    spec = backend.spec
    if (spec.url is None) == (spec.agent_core is None):
        yield "spec.url", "give exactly one of url and agentCore."
    if spec.agent_core and spec.dialect != "a2a":
        yield "spec.dialect", "an AgentCore runtime speaks a2a. Write a2a."
    if spec.auth.sigv4 and spec.auth.oauth2:
        yield "spec.auth", "keep only one of sigv4 and oauth2."
    if spec.auth.oauth2:
        yield from scope.cleartext("spec.auth.oauth2.tokenUrl", spec.auth.oauth2.token_url)
    if spec.url and (backend.authenticates or any(header.value_secret_ref for header in spec.headers)):
        yield from scope.cleartext("spec.url", spec.url)
    yield from header_problems("spec.headers", spec.headers)


def header_problems(field: str, headers: Sequence[Header]) -> Iterator[Problem]:
    names = [header.name.lower() for header in headers]
    for index, header in enumerate(headers):
        if (header.value is None) == (header.value_secret_ref is None):
            yield f"{field}.{index}", "give exactly one of value and valueSecretRef."
        if names[index] in names[:index]:
            yield f"{field}.{index}.name", f"{header.name} is listed twice. Remove one."

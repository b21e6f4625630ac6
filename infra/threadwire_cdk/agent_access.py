"""What IAM must allow for the agents that a config names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from threadwire.core.config import AgentBackend, Config
from threadwire.core.hosted.access import aws_access
from threadwire_cdk.faults import CannotDeploy

_API_GATEWAY_URL = re.compile(r"https://([a-z0-9]+)\.execute-api\.")
_ACTIONS = {
    "bedrock-agentcore": (
        "bedrock-agentcore:GetAgentCard",
        "bedrock-agentcore:InvokeAgentRuntime",
        "bedrock-agentcore:StopRuntimeSession",  # a probe ends its session, which AWS would otherwise bill
    ),
    "lambda": ("lambda:InvokeFunction", "lambda:InvokeFunctionUrl"),  # a function URL asks for both
}


class Grant(NamedTuple):
    actions: tuple[str, ...]
    # In `Fn::Sub` syntax. Plain text, unlike a CDK token, has a known length, and IAM limits a policy's.
    resource: str


def has_hosted_agent(config: Config) -> bool:
    return any(binding.spec.agent.backend_ref is None for binding in config.bindings())


def agent_grants(config: Config) -> list[Grant]:
    """For the functions that call agents, their secrets aside."""
    return [*_backend_grants(config), *(Grant(*access) for access in aws_access(config))]


def _backend_grants(config: Config) -> list[Grant]:
    signed = [backend for backend in config.backends() if backend.spec.auth.sigv4]
    grants = {backend.id: list(_signed_calls(backend)) for backend in signed}
    if unknown := [id for id, found in grants.items() if not found]:
        fix = "spec.auth.sigv4.resourceArn: is required, since the URL does not say what IAM must allow. Add it."
        raise CannotDeploy("\n".join(f"AgentBackend {id}: {fix}" for id in unknown))
    return [grant for found in grants.values() for grant in found]


def _signed_calls(backend: AgentBackend) -> Iterator[Grant]:
    spec, signing = backend.spec, backend.spec.auth.sigv4
    assert signing
    actions = _ACTIONS.get(signing.service, (f"{signing.service}:Invoke",))
    if spec.agent_core:
        # AgentCore authorizes a call against both the runtime and its endpoint.
        yield Grant(actions, spec.agent_core.arn)
        yield Grant(actions, f"{spec.agent_core.arn}/runtime-endpoint/{spec.agent_core.qualifier or 'DEFAULT'}")
    elif signing.resource_arn:
        yield Grant(actions, signing.resource_arn.replace("${", "${!"))
    elif api := _API_GATEWAY_URL.match(spec.url or ""):
        yield Grant(actions, f"arn:${{AWS::Partition}}:execute-api:{signing.region}:${{AWS::AccountId}}:{api[1]}/*")

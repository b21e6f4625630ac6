"""Agent: an agent that Threadwire runs itself."""

from typing import Annotated, Literal

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.config.binding import AgentChoice, Binding, BindingSpec, Identity
from threadwire.core.config.context import AgentContext
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.config.resource import Resource, SecretRef, Section
from threadwire.core.config.tool import TOOL_NAME
from threadwire.core.config.values import Count, Duration, Namespaces, PositiveCount, Region, between, shaped

Label = Annotated[str, shaped(TOOL_NAME, 64, "lower-case letters, digits and -, such as triage")]
Prose = Annotated[str, Field(min_length=1)]


class Procedure(Section):
    name: Label
    text: Prose


class Child(Section):
    """An agent that this one can hand work to. `identity` is for an A2A child, which never gets the Binding's."""

    name: Label
    description: str = ""
    agent: AgentChoice
    identity: Identity = Field(default_factory=Identity)


class Knowledge(Section):
    runbooks: Prose | None = None  # a folder, from the config's own
    knowledge_base_id: Annotated[str, shaped(r"[0-9A-Za-z]{10}", 10, "a Bedrock Knowledge Base's id")] | None = None
    region: Region | None = None
    passages: PositiveCount = Field(default=3, le=limits.PASSAGES_MAX)


class Memory(Section):
    enabled: bool = False
    model: LanguageModel | None = None
    retention: Annotated[Duration, between(limits.HOUR, limits.THREAD_TTL_MAX)] = 90 * limits.DAY


class Transition(Section):
    step: Label
    when: Prose


class Step(Section):
    name: Label
    instructions: Prose
    next: list[Transition] = Field(default_factory=list)


class Flow(Section):
    """A conversation starts on the first step."""

    briefing: str = ""
    steps: list[Step] = Field(min_length=1)
    decision_model: LanguageModel | None = None

    def step(self, name: str) -> Step:
        """The first step stands in for one that a deploy has removed."""
        return next((step for step in self.steps if step.name == name), self.steps[0])


class AgentLimits(Section):
    max_agent_tokens: PositiveCount = limits.AGENT_TOKENS
    max_tools: Count = limits.AGENT_TOOLS
    max_procedures: Count = limits.AGENT_PROCEDURES
    max_tool_tokens: PositiveCount = limits.TOOL_TOKENS
    max_procedure_tokens: PositiveCount = limits.PROCEDURE_TOKENS
    max_all_procedures_tokens: PositiveCount = limits.ALL_PROCEDURES_TOKENS
    max_context_tokens: PositiveCount = limits.CONTEXT_TOKENS
    max_tokens_per_day: PositiveCount = limits.TOKENS_PER_DAY
    max_steps: PositiveCount = limits.TURN_STEPS
    max_delegation_depth: Count = limits.DELEGATION_DEPTH
    max_tool_result_bytes: PositiveCount = Field(default=limits.TOOL_RESULT_BYTES, le=limits.TOOL_RESULT_BYTES_MAX)


class AgentSpec(Section):
    model: LanguageModel
    description: str = ""
    identity: str = ""
    guidance: str = ""
    tone: str = ""
    procedures: list[Procedure] = Field(default_factory=list)
    children: list[Child] = Field(default_factory=list, max_length=limits.CHILD_AGENTS)
    flow: Flow | None = None
    knowledge: Knowledge | None = None
    memory: Memory = Field(default_factory=Memory)
    context: AgentContext = Field(default_factory=AgentContext)
    limits: AgentLimits = Field(default_factory=AgentLimits)
    allowed_namespaces: Namespaces = Field(default_factory=list)


class Agent(Resource):
    """An agent that Threadwire runs itself."""

    kind: Literal["Agent"]
    spec: AgentSpec

    @property
    def models(self) -> dict[str, LanguageModel]:
        """Each model that it names, by field."""
        spec = self.spec
        named = {
            "spec.model": spec.model,
            "spec.memory.model": spec.memory.model if spec.memory.enabled else None,
            "spec.flow.decisionModel": spec.flow.decision_model if spec.flow else None,
        }
        return {field: model for field, model in named.items() if model}

    @property
    def hosted_children(self) -> list[str]:
        refs = (child.agent.agent_ref for child in self.spec.children)
        return [ref.id(self.metadata.namespace) for ref in refs if ref]

    def binding_for(self, child: Child) -> Binding:
        """A child is checked and called as the agent of a Binding would be."""
        metadata = self.metadata.model_copy(update={"name": f"{self.metadata.name}.{child.name}"})
        spec = BindingSpec.model_validate({"agent": child.agent, "identity": child.identity})
        return Binding.model_construct(api_version=self.api_version, kind="Binding", metadata=metadata, spec=spec)

    def admits(self, namespace: str) -> bool:
        return super().admits(namespace) or namespace in self.spec.allowed_namespaces

    def agent_secrets(self) -> list[SecretRef]:
        refs = [ref for model in self.models.values() for ref in model.secret_refs]
        tokens = [child.identity.token_secret_ref for child in self.spec.children]
        return [*refs, *filter(None, tokens)]

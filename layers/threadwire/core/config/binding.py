"""Binding: one agent in one channel."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.config.backend import AgentBackend
from threadwire.core.config.connection import ChatConnection
from threadwire.core.config.context import BindingContext
from threadwire.core.config.faults import Problem
from threadwire.core.config.resource import Ref, Resource, Scope, SecretRef, Section
from threadwire.core.config.trigger import Triggers, ValueName
from threadwire.core.config.values import (
    ChannelId,
    Duration,
    Groups,
    Namespace,
    PositiveCount,
    UserId,
    at_most,
    between,
    shaped,
)


class AgentChoice(Section):
    """An agent on a backend, or a hosted Agent."""

    backend_ref: Ref | None = None
    name: Annotated[str, Field(min_length=1), at_most(limits.AGENT_NAME_BYTES)] | None = None
    namespace: Namespace | None = None
    agent_ref: Ref | None = None


class Identity(Section):
    """Who every turn runs as, whoever wrote the message."""

    user_id: (
        Annotated[str, shaped(r"[!-~]([ -~]*[!-~])?", limits.USER_ID_BYTES, "one line of ASCII text, for a header")]
        | None
    ) = None
    token_secret_ref: SecretRef | None = None


class Acknowledgment(Section):
    enabled: bool = True
    emoji: Annotated[
        str, shaped(r"[+-]?[a-z0-9][a-z0-9+_'-]*", limits.EMOJI_BYTES, "an emoji's name without colons, such as eyes")
    ] = "hourglass_flowing_sand"


class Mention(Section):
    """Someone whom the agent can notify by writing @name."""

    name: Annotated[
        str,
        shaped(
            r"[a-z0-9]([a-z0-9._-]*[a-z0-9])?",
            limits.MENTION_NAME_CHARS,
            "lower-case letters, digits, -, _ and ., without the @, such as oncall",
        ),
    ]
    user: UserId


class Chat(Section):
    connection_ref: Ref | None = None
    channel: ChannelId | None = None
    output: Literal["live", "final"] = "live"
    progress: Literal["steps-and-activity", "steps", "activity"] = "steps-and-activity"
    thread_replies: Literal["auto", "all", "mention"] = "auto"
    bot_mentions: Literal["any", "none"] = "any"
    external_users: Literal["deny", "allow"] = "deny"
    acknowledgment: Acknowledgment = Field(default_factory=Acknowledgment)
    mentions: list[Mention] = Field(default_factory=list, max_length=limits.MENTIONS)
    max_mentions_per_turn: PositiveCount = Field(default=2, le=limits.MENTIONS_PER_TURN_MAX)
    triggers: Triggers = Field(default_factory=list, validate_default=True)


class Interactions(Section):
    ask_user: bool = True
    tool_approvals: bool = False
    approver_groups: Groups = Field(default_factory=list)
    allow_self_approval: bool = True
    timeout: Annotated[Duration, between(1, limits.PAUSE_TIMEOUT_MAX)] = 30 * limits.MINUTE


class TurnLimits(Section):
    max_turn_duration: Annotated[Duration, between(1, limits.TURN_DURATION_MAX)] = 2 * limits.HOUR


class Feedback(Section):
    enabled: bool = False


class Session(Section):
    thread_ttl: Annotated[Duration, between(1, limits.THREAD_TTL_MAX)] = Field(
        default=90 * limits.DAY, alias="threadTTL"
    )


class Escalation(Section):
    """Who is pinged when a hosted agent hands a thread over."""

    users: list[UserId] = Field(default_factory=list, max_length=limits.ESCALATION_USERS)
    groups: Groups = Field(default_factory=list)


Variables = Annotated[
    dict[ValueName, Annotated[str, at_most(limits.VARIABLE_BYTES)]], Field(max_length=limits.VARIABLES)
]


class BindingSpec(Section):
    agent: AgentChoice
    identity: Identity = Field(default_factory=Identity)
    chat: Chat = Field(default_factory=Chat)
    interactions: Interactions = Field(default_factory=Interactions)
    limits: TurnLimits = Field(default_factory=TurnLimits)
    feedback: Feedback = Field(default_factory=Feedback)
    session: Session = Field(default_factory=Session)
    context: BindingContext = Field(default_factory=BindingContext)
    escalation: Escalation = Field(default_factory=Escalation)
    variables: Variables = Field(default_factory=dict)


class Binding(Resource):
    """One agent in one channel."""

    kind: Literal["Binding"]
    spec: BindingSpec

    @property
    def hosted_agent_id(self) -> str | None:
        ref = self.spec.agent.agent_ref
        return ref.id(self.metadata.namespace) if ref else None

    def agent_secrets(self) -> list[SecretRef]:
        token = self.spec.identity.token_secret_ref
        return [token] if token else []

    def problems(self, scope: Scope) -> Iterator[Problem]:
        yield from self._agent_problems(scope)
        yield from self._connection_problems(scope)
        if self.spec.agent.agent_ref and "context" in self.spec.model_fields_set:
            yield "spec.context", "is for an agent on a backend. Set it on the Agent."
        elif self.spec.context.roll_over and self.spec.context.mode == "off":
            yield "spec.context.rollOver", "needs the context to be measured. Remove it, or remove mode: off."
        yield from _repeats("spec.chat.mentions", [mention.name for mention in self.spec.chat.mentions])
        yield from _repeats("spec.interactions.approverGroups", self.spec.interactions.approver_groups)
        yield from _repeats("spec.escalation.users", self.spec.escalation.users)
        yield from _repeats("spec.escalation.groups", self.spec.escalation.groups)

    def _agent_problems(self, scope: Scope) -> Iterator[Problem]:
        agent, namespace = self.spec.agent, self.metadata.namespace
        if (agent.backend_ref is None) == (agent.agent_ref is None):
            yield "spec.agent", "give exactly one of backendRef (an AgentBackend) and agentRef (a hosted Agent)."
        elif agent.agent_ref:
            yield from scope.reference("spec.agent.agentRef", "Agent", agent.agent_ref.id(namespace), namespace)
        elif agent.backend_ref:
            id = agent.backend_ref.id(namespace)
            yield from scope.reference("spec.agent.backendRef", "AgentBackend", id, namespace)
            if isinstance(backend := scope.find("AgentBackend", id), AgentBackend):
                yield from self._backend_problems(backend, scope)

    def _backend_problems(self, backend: AgentBackend, scope: Scope) -> Iterator[Problem]:
        agent, token = self.spec.agent, "spec.identity.tokenSecretRef"
        if backend.spec.dialect == "kagent-v1":
            if not (agent.name and agent.namespace):
                yield "spec.agent", f"AgentBackend {backend.id} is kagent-v1. Add the agent's name and namespace."
            elif "/" in agent.name or not agent.name.strip("."):
                yield "spec.agent.name", "is one part of a URL's path. Write the agent's name alone."
        if self.spec.identity.token_secret_ref and backend.authenticates:
            yield token, f"AgentBackend {backend.id} sends an Authorization header of its own. Remove this token."
        elif self.spec.identity.token_secret_ref and backend.spec.url:
            yield from scope.cleartext(token, backend.spec.url)

    def _connection_problems(self, scope: Scope) -> Iterator[Problem]:
        chat, namespace = self.spec.chat, self.metadata.namespace
        only = next(iter(scope.declared["ChatConnection"]), None)
        if only is None:
            return
        id = chat.connection_ref.id(namespace) if chat.connection_ref else only
        yield from scope.reference("spec.chat.connectionRef", "ChatConnection", id, namespace)
        connection = scope.find("ChatConnection", id)
        if chat.channel or not isinstance(connection, ChatConnection):
            return
        if connection.direct_message_binding_id != self.id or any(t.type != "mention" for t in chat.triggers):
            yield (
                "spec.chat.channel",
                "is missing (in YAML, # starts a comment). Write the channel's id, such as C0123456789. Only the "
                "Binding that serves direct messages, with no triggers but mention, can go without.",
            )


def _repeats(field: str, values: list[str]) -> Iterator[Problem]:
    for index, value in enumerate(values):
        if value in values[:index]:
            yield f"{field}.{index}", f"{value} is listed twice. Remove one."

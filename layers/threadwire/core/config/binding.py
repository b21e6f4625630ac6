"""Binding: one agent, and the channels that it serves."""

from typing import Annotated, Literal

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.config.channels import Channels, DisplayName, Handle, Icon
from threadwire.core.config.context import BindingContext
from threadwire.core.config.oauth import Login
from threadwire.core.config.price import Price
from threadwire.core.config.resource import Ref, Resource, SecretRef, Section
from threadwire.core.config.trigger import Triggers, ValueName
from threadwire.core.config.values import (
    EMOJI_NAME,
    ChannelId,
    Count,
    Dollars,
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
    price: Price | None = None  # of an agent on a backend; a hosted Agent has its model's


class Identity(Section):
    """Who every turn runs as: one user, whoever wrote the message, or with `person` whoever did."""

    user_id: (
        Annotated[str, shaped(r"[!-~]([ -~]*[!-~])?", limits.USER_ID_BYTES, "one line of ASCII text, for a header")]
        | None
    ) = None
    token_secret_ref: SecretRef | None = None
    person: Login | None = None


class Acknowledgment(Section):
    enabled: bool = True
    emoji: Annotated[str, shaped(EMOJI_NAME, limits.EMOJI_BYTES, "an emoji's name without colons, such as eyes")] = (
        "hourglass_flowing_sand"
    )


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


class Files(Section):
    """Whether people's files reach the agent, and the agent's reach the thread."""

    receive: bool = True
    send: bool = True


class Chat(Section):
    connection_ref: Ref | None = None
    only_channel: ChannelId | None = Field(default=None, alias="channel")
    channels: Channels = Field(default_factory=Channels)
    handle: Handle | None = None
    display_name: DisplayName | None = None
    icon: Icon | None = None
    files: Files = Field(default_factory=Files)
    recent_messages: Count = Field(default=0, le=limits.RECENT_MESSAGES_MAX)
    output: Literal["live", "final"] = "live"
    progress: Literal["steps-and-activity", "steps", "activity"] = "steps-and-activity"
    thread_replies: Literal["auto", "all", "mention"] = "auto"
    bot_mentions: Literal["any", "none"] = "any"
    external_users: Literal["deny", "allow"] = "deny"
    acknowledgment: Acknowledgment = Field(default_factory=Acknowledgment)
    mentions: list[Mention] = Field(default_factory=list, max_length=limits.MENTIONS)
    max_mentions_per_turn: PositiveCount = Field(default=2, le=limits.MENTIONS_PER_TURN_MAX)
    triggers: Triggers = Field(default_factory=list, validate_default=True)

    @property
    def channel_ids(self) -> list[str]:
        """The channels that it names by id, in either way."""
        return [self.only_channel] if self.only_channel else self.channels.ids

    @property
    def channel(self) -> str | None:
        """Where its alerts and schedules post: the first channel that it names by id."""
        return next(iter(self.channel_ids), None)

    @property
    def serves_channels(self) -> bool:
        """False for a Binding that serves direct messages alone."""
        return bool(self.channel_ids or self.channels.names)


class Interactions(Section):
    ask_user: bool = True
    tool_approvals: bool = False
    approver_groups: Groups = Field(default_factory=list)
    allow_self_approval: bool = True
    timeout: Annotated[Duration, between(1, limits.PAUSE_TIMEOUT_MAX)] = 30 * limits.MINUTE


class TurnLimits(Section):
    max_turn_duration: Annotated[Duration, between(1, limits.TURN_DURATION_MAX)] = 2 * limits.HOUR
    max_cost_per_day: Dollars | None = None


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
    """One agent, and the channels that it serves."""

    kind: Literal["Binding"]
    spec: BindingSpec

    @property
    def hosted_agent_id(self) -> str | None:
        ref = self.spec.agent.agent_ref
        return ref.id(self.metadata.namespace) if ref else None

    def agent_secrets(self) -> list[SecretRef]:
        identity = self.spec.identity
        return [
            ref for ref in (identity.token_secret_ref, identity.person and identity.person.client_secret_ref) if ref
        ]

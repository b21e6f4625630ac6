"""ChatConnection: the Slack workspace."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from threadwire.core.base import limits
from threadwire.core.config.resource import Ref, Resource, Section
from threadwire.core.config.values import Groups, Name, Namespaces, line_of


class Credentials(Section):
    """A secret with the keys botToken and signingSecret and, where people link accounts, clientId and clientSecret."""

    name: Name


class DirectMessages(Section):
    default_binding_ref: Ref | None = None
    allowed_groups: Groups = Field(default_factory=list)


class SuggestedPrompt(Section):
    title: Annotated[str, line_of(limits.PROMPT_TITLE_CHARS)]
    message: str = Field(min_length=1, max_length=limits.PROMPT_MESSAGE_CHARS)


class AgentView(Section):
    """Slack's own view for agents. Guests cannot use an app that has it."""

    description: Annotated[str, line_of(limits.AGENT_DESCRIPTION_CHARS)] = "Answers questions and investigates alerts"
    suggested_prompts: list[SuggestedPrompt] = Field(default_factory=list, max_length=limits.SUGGESTED_PROMPTS)


class ConnectionSpec(Section):
    platform: Literal["slack"] = "slack"
    mode: Literal["http"] = "http"
    credentials_secret_ref: Credentials
    direct_messages: DirectMessages = Field(default_factory=DirectMessages)
    agent_view: AgentView | None = None
    allowed_namespaces: Namespaces = Field(default_factory=list)

    @field_validator("mode", mode="before")
    @classmethod
    def _no_socket(cls, mode: object) -> object:
        if mode == "socket":
            raise ValueError(
                "a function cannot hold a socket open. Remove this line, turn Socket Mode off in the Slack app, "
                "give the app the request URL that the deploy prints, and store its signingSecret."
            )
        return mode


class ChatConnection(Resource):
    """The Slack workspace. A config has exactly one."""

    kind: Literal["ChatConnection"]
    spec: ConnectionSpec

    @property
    def direct_message_binding_id(self) -> str | None:
        ref = self.spec.direct_messages.default_binding_ref
        return ref.id(self.metadata.namespace) if ref else None

    @property
    def credentials_path(self) -> str:
        return f"{self.metadata.namespace}/{self.spec.credentials_secret_ref.name}"

    def secret_path(self, key: str) -> str:
        return f"{self.credentials_path}/{key}"

    def admits(self, namespace: str) -> bool:
        return super().admits(namespace) or namespace in self.spec.allowed_namespaces

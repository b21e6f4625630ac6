"""ChatConnection: the Slack workspace."""

from typing import Literal

from pydantic import Field, field_validator

from threadwire.core.config.resource import Ref, Resource, Section
from threadwire.core.config.values import Groups, Name, Namespaces


class Credentials(Section):
    """A secret with the keys botToken and signingSecret."""

    name: Name


class DirectMessages(Section):
    default_binding_ref: Ref | None = None
    allowed_groups: Groups = Field(default_factory=list)


class ConnectionSpec(Section):
    platform: Literal["slack"] = "slack"
    mode: Literal["http"] = "http"
    credentials_secret_ref: Credentials
    direct_messages: DirectMessages = Field(default_factory=DirectMessages)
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

    def secret_path(self, key: str) -> str:
        return f"{self.metadata.namespace}/{self.spec.credentials_secret_ref.name}/{key}"

    def admits(self, namespace: str) -> bool:
        return super().admits(namespace) or namespace in self.spec.allowed_namespaces

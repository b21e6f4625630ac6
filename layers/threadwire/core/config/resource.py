"""What every kind of resource has: a name, and references to other resources and to secrets."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from threadwire.core.base import limits
from threadwire.core.base.model import Model
from threadwire.core.config.values import Name, Namespace, shaped


class Section(Model):
    """A mapping in a config file. Its keys are the camelCase of the attributes."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _read(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        keys = _keys(cls)
        return cls.completed({key: value for key, value in data.items() if value is not None or key not in keys})

    @classmethod
    def completed(cls, written: dict[str, Any]) -> dict[str, Any]:
        """`written`, not yet validated and without its empty keys, plus the defaults that depend on other fields."""
        return written


@cache
def _keys(section: type[Section]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in section.model_fields.items())


class Metadata(Section):
    name: Name
    namespace: Namespace = "default"
    labels: dict[str, Any] = Field(default_factory=dict)
    annotations: dict[str, Any] = Field(default_factory=dict)


class Ref(Section):
    """Another resource, by default in the referrer's namespace."""

    name: Name
    namespace: Namespace | None = None

    def id(self, namespace: str) -> str:
        return f"{self.namespace or namespace}/{self.name}"


class SecretRef(Section):
    """One value in Secrets Manager, always in the referrer's namespace."""

    name: Name
    key: Annotated[str, shaped(r"[A-Za-z0-9._-]+", limits.NAME_CHARS, "letters, digits, -, _ and .")] = "token"

    def path(self, namespace: str) -> str:
        return f"{namespace}/{self.name}/{self.key}"


class Resource(Section):
    api_version: Literal["threadwire/v1", "agentkourier.dev/v1alpha1"]
    kind: str
    metadata: Metadata

    @classmethod
    def completed(cls, written: dict[str, Any]) -> dict[str, Any]:
        # Kubernetes writes a status into what it exports. It is a report, never an instruction.
        return {key: value for key, value in written.items() if key != "status"}

    @property
    def id(self) -> str:
        return f"{self.metadata.namespace}/{self.metadata.name}"

    def admits(self, namespace: str) -> bool:
        """Whether a resource in `namespace` may refer to this one."""
        return namespace == self.metadata.namespace

    def agent_secrets(self) -> list[SecretRef]:
        """The secrets that the functions which call agents read for this resource."""
        return []

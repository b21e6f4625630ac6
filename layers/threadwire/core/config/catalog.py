"""A config that has passed its checks, in the form that ships with the functions."""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import groupby
from typing import Any, NotRequired, Self, TypedDict

from threadwire.core.config.backend import AgentBackend
from threadwire.core.config.binding import Binding
from threadwire.core.config.channels import fixed_start, name_matches, starts_of
from threadwire.core.config.connection import ChatConnection
from threadwire.core.config.resource import Resource


class Contents(TypedDict):
    # By kind and id. Each resource stays JSON text until it is asked for, so a cold start pays only for what it uses.
    resources: dict[str, dict[str, str]]
    # The ids of the Bindings that name each channel id, and each pattern of names.
    channels: dict[str, list[str]]
    name_patterns: dict[str, list[str]]
    agent_secrets: list[str]
    hook_tokens: dict[str, list[tuple[str, str]]]
    signs_people_in: NotRequired[bool]
    runbooks: NotRequired[dict[str, str]]


class Config:
    def __init__(self, contents: Contents, built: Mapping[tuple[str, str], Resource] | None = None) -> None:
        self._contents = contents
        self._built: dict[tuple[str, str], Any] = dict(built or {})

    @classmethod
    def loads(cls, text: str) -> Self:
        """The config that `dumps` wrote. It ships with the code that wrote it, so nothing is checked again."""
        return cls(json.loads(text))

    def dumps(self) -> str:
        return json.dumps(self._contents, separators=(",", ":"), sort_keys=True)

    def resource[R: Resource](self, kind: type[R], id: str) -> R | None:
        return self._resource(kind, id) if id in self._texts(kind) else None

    def resources[R: Resource](self, kind: type[R]) -> list[R]:
        return [self._resource(kind, id) for id in sorted(self._texts(kind))]

    def count(self, kind: str) -> int:
        """By name, so that asking does not import the kind's models."""
        return len(self._contents["resources"].get(kind, {}))

    @property
    def connection(self) -> ChatConnection:
        return self.resources(ChatConnection)[0]

    @property
    def bot_token_path(self) -> str:
        return self.connection.secret_path("botToken")

    @property
    def signing_secret_path(self) -> str:
        return self.connection.secret_path("signingSecret")

    def bindings(self) -> list[Binding]:
        return self.resources(Binding)

    def backends(self) -> list[AgentBackend]:
        return self.resources(AgentBackend)

    def binding(self, id: str) -> Binding | None:
        return self.resource(Binding, id)

    def bindings_by_id(self, channel: str) -> list[Binding]:
        """The Bindings that name this channel's id. The one with no handle is first."""
        return self._sharing(self._contents["channels"].get(channel, ()))

    def bindings_by_name(self, name: str) -> list[Binding]:
        """The Bindings with a pattern that this name matches, in the same order. A match alone grants nothing."""
        near = (pattern for start in starts_of(name) for pattern in self._patterns_by_start.get(start, ()))
        holders = self._contents["name_patterns"]
        return self._sharing({id for pattern in near if name_matches(pattern, name) for id in holders[pattern]})

    @cached_property
    def _patterns_by_start(self) -> dict[str, list[str]]:
        patterns = sorted(self._contents["name_patterns"], key=fixed_start)
        return {start: list(same) for start, same in groupby(patterns, fixed_start)}

    @property
    def has_name_patterns(self) -> bool:
        return bool(self._contents["name_patterns"])

    def direct_message_binding(self) -> Binding | None:
        return self.binding(self.connection.direct_message_binding_id or "")

    def backend(self, binding: Binding) -> AgentBackend:
        """The backend of a Binding that has `agent.backendRef`."""
        ref = binding.spec.agent.backend_ref
        if ref is None:
            raise LookupError(f"Binding {binding.id} has a hosted agent, and no backend")
        return self._resource(AgentBackend, ref.id(binding.metadata.namespace))

    def secret_paths(self) -> list[str]:
        """Every secret that it names, Slack's first."""
        slack = [self.signing_secret_path, self.bot_token_path, *self.sign_in_secret_paths()]
        return list(dict.fromkeys([*slack, *self.agent_secret_paths(), *self.hook_secret_paths()]))

    def sign_in_secret_paths(self) -> list[str]:
        """The Slack app's client id and secret, if people sign in with Slack to link accounts."""
        keys = ("clientId", "clientSecret") if self._contents.get("signs_people_in") else ()
        return [self.connection.secret_path(key) for key in keys]

    def hook_secret_paths(self) -> list[str]:
        """Every secret that webhooks are checked against."""
        return [path for sources in self.hook_token_paths().values() for _, path in sources]

    def agent_secret_paths(self) -> list[str]:
        """Every secret that calling the agents takes."""
        return list(self._contents["agent_secrets"])

    def hook_token_paths(self) -> dict[str, list[tuple[str, str]]]:
        """For each Binding that takes webhooks, each source with the path of its bearer token."""
        return {id: [(source, path) for source, path in hooks] for id, hooks in self._contents["hook_tokens"].items()}

    def runbooks(self, agent_id: str) -> str:
        """The index of a hosted Agent's runbooks; empty if it has none."""
        return self._contents.get("runbooks", {}).get(agent_id, "")

    def add_runbooks(self, agent_id: str, index: str) -> None:
        self._contents.setdefault("runbooks", {})[agent_id] = index

    def _sharing(self, ids: Iterable[str]) -> list[Binding]:
        return sorted((self._resource(Binding, id) for id in ids), key=lambda binding: binding.spec.chat.handle or "")

    def _texts(self, kind: type[Resource]) -> dict[str, str]:
        return self._contents["resources"].get(kind.__name__, {})

    def _resource[R: Resource](self, kind: type[R], id: str) -> R:
        key = (kind.__name__, id)
        if key not in self._built:
            self._built[key] = kind.model_validate(json.loads(self._texts(kind)[id]))
        resource: R = self._built[key]
        return resource

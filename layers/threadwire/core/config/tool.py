"""Tool: an entry in the library that hosted Agents draw on."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.config.backend import Header, header_problems
from threadwire.core.config.faults import Problem
from threadwire.core.config.resource import Resource, Scope, SecretRef, Section
from threadwire.core.config.values import Duration, Namespaces, Region, Url, between, shaped
from threadwire.core.hosted import builtin
from threadwire.core.hosted.arguments import PLACEHOLDER, schema_fault
from threadwire.core.hosted.messages import ToolSpec

TOOL_NAME = r"[a-z0-9]([a-z0-9-]{0,62}[a-z0-9])?"  # what every model provider accepts, and a sentence can end after
_FUNCTION_ARN = r"arn:aws[a-z-]*:lambda:[a-z0-9-]+:[0-9]{12}:function:[A-Za-z0-9_-]+(:[A-Za-z0-9_-]+)?"

_McpName = Annotated[str, Field(min_length=1, max_length=128)]


class Server(Section):
    url: Url
    headers: list[Header] = Field(default_factory=list, max_length=limits.HEADERS)
    token_secret_ref: SecretRef | None = None

    @property
    def secret_refs(self) -> list[SecretRef]:
        return [ref for ref in (self.token_secret_ref, *(header.value_secret_ref for header in self.headers)) if ref]


class Http(Server):
    """Arguments fill the {placeholders} of the URL's path. The rest go in the query, or in a JSON body."""

    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    query: dict[str, str] = Field(default_factory=dict)


class Mcp(Server):
    """A server on the Streamable HTTP transport. What it says of its own tools never spares them approval."""

    allowed_tools: Annotated[list[_McpName], Field(min_length=1, max_length=limits.MCP_TOOLS)] | None = None
    read_only_tools: list[_McpName] = Field(default_factory=list, max_length=limits.MCP_TOOLS)


class Function(Section):
    """A Lambda function. The arguments are its event."""

    arn: Annotated[
        str,
        shaped(_FUNCTION_ARN, limits.URL_BYTES, "an ARN such as arn:aws:lambda:us-east-1:123456789012:function:orders"),
    ]


class CloudWatch(Section):
    """A read of the stack's own account. It brings its own description and schema."""

    read: Literal["alarms", "metrics", "logs"]
    log_groups: list[
        Annotated[str, shaped(r"[A-Za-z0-9_./#-]+\*?|\*", 512, "a log group's name, or the start of one and a *")]
    ] = Field(default_factory=list, max_length=limits.LOG_GROUPS)
    region: Region | None = None


class ToolDefinition(Section):
    description: str = ""
    input_schema: dict[str, Any] | None = None
    read_only: bool = False
    redact: bool = True
    timeout: Annotated[Duration, between(1, limits.TOOL_TIME_MAX)] = limits.TOOL_TIME
    http: Http | None = None
    function: Function | None = Field(default=None, alias="lambda")
    mcp: Mcp | None = None
    cloudwatch: CloudWatch | None = None
    allowed_namespaces: Namespaces = Field(default_factory=list)

    @classmethod
    def completed(cls, written: dict[str, Any]) -> dict[str, Any]:
        return {"readOnly": True, **written} if "cloudwatch" in written else written


class Tool(Resource):
    """Something that a hosted Agent can call, once its guidance or a procedure names it with an @."""

    kind: Literal["Tool"]
    spec: ToolDefinition

    def described(self) -> ToolSpec:
        """As a model is told of it. An MCP server describes its tools itself."""
        spec, name = self.spec, self.metadata.name
        if spec.cloudwatch:
            description, schema = builtin.cloudwatch(spec.cloudwatch.read, spec.cloudwatch.log_groups)
            return ToolSpec.of(name, f"{description} {spec.description}".strip(), schema)
        return ToolSpec.of(name, spec.description, spec.input_schema or builtin.NO_ARGUMENTS)

    def needs_approval(self, remote_name: str = "") -> bool:
        """`remote_name` is that of a tool on an MCP server."""
        return not (self.spec.read_only or (self.spec.mcp and remote_name in self.spec.mcp.read_only_tools))

    @property
    def may_need_approval(self) -> bool:
        return any(map(self.needs_approval, (self.spec.mcp and self.spec.mcp.allowed_tools) or [""]))

    def admits(self, namespace: str) -> bool:
        return super().admits(namespace) or namespace in self.spec.allowed_namespaces

    def agent_secrets(self) -> list[SecretRef]:
        server = self.spec.http or self.spec.mcp
        return server.secret_refs if server else []

    def problems(self, scope: Scope) -> Iterator[Problem]:
        spec = self.spec
        if not re.fullmatch(TOOL_NAME, self.metadata.name):
            yield "metadata.name", "is what a model calls the tool. Use at most 64 characters, and no dot."
        if self.metadata.name == builtin.ASK_USER.name:
            yield "metadata.name", "is the name of a built-in tool. Choose another."
        if sum(way is not None for way in (spec.http, spec.function, spec.mcp, spec.cloudwatch)) != 1:
            yield "spec", "give exactly one of http, lambda, mcp and cloudwatch."
            return
        yield from _description_problems(spec)
        if spec.http:
            yield from _server_problems("spec.http", spec.http, scope)
            yield from _argument_problems(spec.http, spec.input_schema or {})
        if spec.mcp:
            yield from _server_problems("spec.mcp", spec.mcp, scope)
            if spec.mcp.allowed_tools and set(spec.mcp.read_only_tools) - set(spec.mcp.allowed_tools):
                yield "spec.mcp.readOnlyTools", "names a tool that is not in allowedTools. Add it there, or remove it."
        if spec.cloudwatch and (spec.cloudwatch.read == "logs") != bool(spec.cloudwatch.log_groups):
            yield "spec.cloudwatch.logGroups", "goes with read: logs, and lists what may be read, such as /ecs/pay-*."


def _description_problems(spec: ToolDefinition) -> Iterator[Problem]:
    if spec.mcp or spec.cloudwatch:
        if spec.input_schema is not None:
            yield "spec.inputSchema", "comes with the tool. Remove it."
        return
    if not spec.description.strip():
        yield "spec.description", "is required. Say what the tool does, for the model to choose it by."
    if spec.input_schema is not None and (fault := schema_fault(spec.input_schema)):
        yield "spec.inputSchema", fault


def _server_problems(field: str, server: Server, scope: Scope) -> Iterator[Problem]:
    if server.secret_refs:
        yield from scope.cleartext(f"{field}.url", server.url)
    yield from header_problems(f"{field}.headers", server.headers)


def _argument_problems(http: Http, schema: dict[str, Any]) -> Iterator[Problem]:
    if schema and schema_fault(schema):
        return
    origin = "/".join(http.url.split("/")[:3])
    if re.search("[{}]", origin + PLACEHOLDER.sub("", http.url)):
        yield "spec.http.url", "may have a {placeholder} only in its path, named with letters, digits and _."
        return
    properties = schema.get("properties", {})
    for name in PLACEHOLDER.findall(http.url):
        if name not in properties or name not in schema.get("required", ()):
            yield "spec.http.url", f"has {{{name}}}. List {name} in the properties and required of inputSchema."
    for name in sorted(http.query.keys() & properties.keys()):
        yield ("spec", "http", "query", name), "is also an argument, which could replace it. Rename or remove one."

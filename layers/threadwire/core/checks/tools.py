"""The rules of a Tool that reach beyond one field."""

import re
from collections.abc import Iterator
from typing import Any

from threadwire.core.checks.backends import header_problems
from threadwire.core.checks.linking import server_problems
from threadwire.core.checks.scope import Scope
from threadwire.core.config.faults import Problem
from threadwire.core.config.tool import TOOL_NAME, Http, Server, Tool, ToolDefinition
from threadwire.core.hosted import builtin
from threadwire.core.hosted.arguments import PLACEHOLDER
from threadwire.core.hosted.schemas import schema_fault


def problems(tool: Tool, scope: Scope) -> Iterator[Problem]:
    spec = tool.spec
    if not re.fullmatch(TOOL_NAME, tool.metadata.name):
        yield "metadata.name", "is what a model calls the tool. Use at most 64 characters, and no dot."
    if tool.metadata.name == builtin.ASK_USER.name:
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
    yield from server_problems(field, server, scope)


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

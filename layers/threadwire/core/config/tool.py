"""Tool: an entry in the library that hosted Agents draw on."""

from typing import Annotated, Any, Literal

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.config.backend import Header
from threadwire.core.config.oauth import ToolLogin
from threadwire.core.config.resource import Resource, SecretRef, Section
from threadwire.core.config.values import Duration, Namespaces, Region, Url, between, shaped

TOOL_NAME = r"[a-z0-9]([a-z0-9-]{0,62}[a-z0-9])?"  # what every model provider accepts, and a sentence can end after
_FUNCTION_ARN = r"arn:aws[a-z-]*:lambda:[a-z0-9-]+:[0-9]{12}:function:[A-Za-z0-9_-]+(:[A-Za-z0-9_-]+)?"

_McpName = Annotated[str, Field(min_length=1, max_length=128)]


class Server(Section):
    url: Url
    headers: list[Header] = Field(default_factory=list, max_length=limits.HEADERS)
    token_secret_ref: SecretRef | None = None
    oauth: ToolLogin | None = None
    send_identity: bool = False  # headers say who asked and who approved

    @property
    def secret_refs(self) -> list[SecretRef]:
        refs = [self.token_secret_ref, self.oauth.client_secret_ref if self.oauth else None]
        return [ref for ref in (*refs, *(header.value_secret_ref for header in self.headers)) if ref]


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

    def needs_approval(self, remote_name: str = "") -> bool:
        """`remote_name` is that of a tool on an MCP server."""
        return not (self.spec.read_only or (self.spec.mcp and remote_name in self.spec.mcp.read_only_tools))

    @property
    def may_need_approval(self) -> bool:
        return any(map(self.needs_approval, (self.spec.mcp and self.spec.mcp.allowed_tools) or [""]))

    @property
    def acts_as_person(self) -> bool:
        server = self.spec.http or self.spec.mcp
        return bool(server and server.oauth and server.oauth.acts_as == "person")

    def admits(self, namespace: str) -> bool:
        return super().admits(namespace) or namespace in self.spec.allowed_namespaces

    def agent_secrets(self) -> list[SecretRef]:
        server = self.spec.http or self.spec.mcp
        return server.secret_refs if server else []

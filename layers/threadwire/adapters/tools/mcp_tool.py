"""Tools on an MCP server. Each listing and each call has a connection of its own, since a function keeps none."""

import base64
import json
from collections.abc import AsyncIterator, Awaitable, Callable

import anyio
import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, ContentBlock

from threadwire.adapters.http.client import trust
from threadwire.core.agents.files import File
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.config.tool import Tool
from threadwire.core.hosted import results
from threadwire.core.hosted.messages import ToolSpec
from threadwire.core.hosted.results import Result
from threadwire.core.hosted.tool_files import file_or_text
from threadwire.core.linking.ports import TokenRefused

_REFUSALS = (-32601, -32602)  # JSON-RPC's unknown method and invalid parameters


def list_tools(tool: Tool, headers: dict[str, str]) -> list[ToolSpec]:
    """The allowed tools, in order of name. Raises `AgentError`."""
    server = tool.spec.mcp
    assert server

    async def read(client: Client) -> list[ToolSpec]:
        found: dict[str, ToolSpec] = {}
        cursor, seen = None, 0
        while seen <= limits.MCP_TOOLS:
            page = await client.list_tools(cursor=cursor)
            seen += len(page.tools) or 1
            for each in page.tools:
                if each.name in (server.allowed_tools or [each.name]):
                    found[each.name] = ToolSpec.of(each.name, each.description or "", each.input_schema)
            if not (cursor := page.next_cursor) and seen <= limits.MCP_TOOLS:
                return [found[name] for name in sorted(found)]  # in one order, for the provider's cache
        raise AgentError(Fault.TOO_LARGE, f"it lists more than {limits.MCP_TOOLS} tools")

    return _connected(tool, headers, limits.SOURCE_TIME, read)


def call_tool(tool: Tool, name: str, arguments: Json, headers: dict[str, str]) -> Result:
    async def call(client: Client) -> CallToolResult | Result:
        try:
            return await client.call_tool(name, arguments)
        except MCPError as error:
            if error.code in _REFUSALS:
                return results.failure("the server refused it", error.message)
            raise

    answer = _connected(tool, headers, tool.spec.timeout, call)
    return answer if isinstance(answer, Result) else _result(answer)


def _result(answer: CallToolResult) -> Result:
    texts, files = list[str](), list[File]()
    for block in answer.content:
        part = _part(block, has_room=len(files) < limits.FILES_A_TURN)
        if isinstance(part, File):
            files.append(part)
        else:
            texts.append(part)
    text = "\n".join(texts)
    if not text and answer.structured_content is not None:
        text = json.dumps(answer.structured_content, ensure_ascii=False)
    result = results.failure("the tool reported an error", text) if answer.is_error else Result(text)
    return result._replace(files=tuple(files))


def _part(block: ContentBlock, *, has_room: bool) -> File | str:
    """A link is named, and never fetched."""
    fields = block.model_dump()
    fields = fields.get("resource") or fields
    encoded = fields.get("data" if block.type == "image" else "blob")
    if encoded is None:
        return str(fields.get("text", fields.get("uri") or f"[A part of type {block.type} is left out.]"))
    if not has_room:
        return "[A further file is left out.]"
    try:
        content = base64.b64decode(encoded)
    except ValueError:
        return "[A file is left out: it is not in base64.]"
    return file_or_text(content, fields.get("mime_type") or "")


def _connected[T](tool: Tool, headers: dict[str, str], seconds: float, work: Callable[[Client], Awaitable[T]]) -> T:
    server = tool.spec.mcp
    assert server
    headers = headers | {"accept-encoding": "identity"}
    watch = _TokenWatch()
    began, done = False, list[T]()

    async def session() -> None:
        nonlocal began
        hooks: dict[str, list[Callable[..., Awaitable[None]]]] = {"response": [_bound]}
        if server.oauth:
            hooks = {"request": [watch.sending], "response": [watch.answered, _bound]}
        http = httpx2.AsyncClient(headers=headers, timeout=None, verify=trust(""), trust_env=False, event_hooks=hooks)
        transport = streamable_http_client(server.url, http_client=http, max_sse_event_size=limits.MCP_RESPONSE_BYTES)
        with anyio.fail_after(seconds):
            async with http, Client(transport, cache=None, validate_tool_results=False) as client:
                began = True
                done.append(await work(client))

    try:
        anyio.run(session)
    except Exception as error:  # the library's task groups wrap many kinds
        if not done:  # or else only the goodbye failed
            raise watch.refused or AgentError(Fault.LOST if began else Fault.UNREACHABLE, _detail(error)) from None
    return done[0]


class _TokenWatch:
    """Notes a refused token, unless a call may have run before it: only then is it safe to start again."""

    def __init__(self) -> None:
        self.refused: TokenRefused | None = None
        self._calls: list[httpx2.Request] = []

    async def sending(self, request: httpx2.Request) -> None:
        if request.method == "POST" and json.loads(request.content).get("method") == "tools/call":
            self._calls.append(request)
            self.refused = None

    async def answered(self, response: httpx2.Response) -> None:
        if self._calls in ([], [response.request]):
            self.refused = TokenRefused.of(response.status_code, response.headers.get("www-authenticate", ""))


def _detail(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, AgentError):
        return error.detail
    return "timed out" if isinstance(error, TimeoutError) else f"the MCP server gave {type(error).__name__}"


async def _bound(response: httpx2.Response) -> None:
    """The library would read a response of any size."""
    if response.headers.get("content-encoding", "identity").lower() != "identity":
        raise AgentError(Fault.TOO_LARGE, "a compressed response")
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Bounded(response.stream)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        room = limits.MCP_RESPONSE_BYTES
        async for chunk in self._stream:
            if (room := room - len(chunk)) < 0:
                raise AgentError(Fault.TOO_LARGE, "the response is too large to read")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()

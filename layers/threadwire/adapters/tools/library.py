"""The `Tools` port: HTTP servers, Lambda functions, MCP servers, CloudWatch and Knowledge Bases."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError, ConnectionError
from urllib3.exceptions import HTTPError

from threadwire.adapters.aws.regional import client
from threadwire.adapters.http.client import Exchange, HttpRequest, trust
from threadwire.adapters.tools import cloudwatch, knowledge_base
from threadwire.adapters.tools.headers import server_headers
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.base.ports import Json, Runtime, Secrets
from threadwire.core.config.agent import Knowledge
from threadwire.core.config.tool import Function, Http, Tool
from threadwire.core.hosted import results
from threadwire.core.hosted.arguments import BadArguments, http_request
from threadwire.core.hosted.caller import NOBODY, Caller
from threadwire.core.hosted.messages import ToolSpec
from threadwire.core.hosted.results import Result
from threadwire.core.linking.ports import NotLinked, TokenRefused, with_token
lazy from threadwire.adapters.tools import mcp_tool


class Library:
    """The MCP library is slow to import, so it loads only where a Tool needs it."""

    def __init__(self, secrets: Secrets, runtime: Runtime) -> None:
        self._secrets = secrets
        self._runtime = runtime

    def listed(self, tool: Tool, caller: Caller = NOBODY) -> list[ToolSpec]:
        return with_token(
            caller.credential, lambda token: mcp_tool.list_tools(tool, self._headers(tool, caller, token))
        )

    def run(self, tool: Tool, remote_name: str, arguments: Json, most_bytes: int, caller: Caller = NOBODY) -> Result:
        def attempt(token: str) -> Result:
            result = self._run(tool, remote_name, arguments, most_bytes, self._headers(tool, caller, token))
            # A server may quote the request's headers, and no pattern knows every issuer's tokens.
            return result._replace(text=result.text.replace(token, "[redacted]")) if token else result

        try:
            return with_token(caller.credential, attempt)
        except NotLinked:
            raise
        except AgentError as error:
            never_left = error.fault in (Fault.UNREACHABLE, Fault.UNAUTHORIZED, Fault.REJECTED)
            return (results.not_run if never_left else results.unknown)(error.detail)
        except BadArguments as error:
            return results.not_run(str(error))
        except ClientError as error:
            why = f"AWS answered {_code(error)}"
            is_refusal = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500) < 500
            message = error.response.get("Error", {}).get("Message", "")
            return results.failure(why, message) if is_refusal else results.unknown(why)
        except ConnectionError:
            return results.not_run("AWS could not be reached")
        except BotoCoreError, HTTPError:
            return results.unknown("it timed out, or the connection broke")

    def check_access(self, tool: Tool) -> None:
        with _aws_errors():
            if function := tool.spec.function:
                _lambda_client(function, limits.PROBE_TIME).invoke(FunctionName=function.arn, InvocationType="DryRun")
            elif tool.spec.cloudwatch:
                cloudwatch.read(tool.spec.cloudwatch, {}, limits.PROBE_TIME, self._runtime.now)

    def search(self, knowledge: Knowledge, query: str) -> list[tuple[str, str]]:
        with _aws_errors():
            return knowledge_base.search(knowledge, query)

    def _headers(self, tool: Tool, caller: Caller, token: str) -> dict[str, str]:
        server = tool.spec.http or tool.spec.mcp
        return server_headers(tool, server, self._secrets, caller, token) if server else {}

    def _run(self, tool: Tool, remote_name: str, arguments: Json, most_bytes: int, headers: dict[str, str]) -> Result:
        spec = tool.spec
        if spec.http:
            return self._request(tool, spec.http, arguments, most_bytes, headers)
        if spec.function:
            return _invoke(spec.function, arguments, spec.timeout, most_bytes)
        if spec.cloudwatch:
            return cloudwatch.read(spec.cloudwatch, arguments, spec.timeout, self._runtime.now)
        return mcp_tool.call_tool(tool, remote_name, arguments, headers)

    def _request(self, tool: Tool, http: Http, arguments: Json, most_bytes: int, headers: dict[str, str]) -> Result:
        url, body = http_request(http.method, http.url, http.query, arguments)
        content_type = {"content-type": "application/json"} if body else {}
        request = HttpRequest(http.method, url, content_type | headers, body)
        with Exchange(request, tool.spec.timeout, trust("")) as exchange:
            if http.oauth and (refused := TokenRefused.of(exchange.status, exchange.challenge)):
                raise refused
            content = bytearray()
            for chunk in exchange.chunks():
                content += chunk
                if len(content) >= most_bytes:
                    break
            text = content.decode("utf-8", "replace")
            if 200 <= exchange.status < 300:
                return Result(text or f"[HTTP {exchange.status}, with no content.]")
            return results.failure(f"HTTP {exchange.status}", text)


def _invoke(function: Function, arguments: Json, seconds: float, most_bytes: int) -> Result:
    response = _lambda_client(function, seconds).invoke(FunctionName=function.arn, Payload=json.dumps(arguments))
    with response["Payload"] as payload:
        text = payload.read(most_bytes).decode("utf-8", "replace")
    return results.failure("the function raised an error", text) if response.get("FunctionError") else Result(text)


def _lambda_client(function: Function, seconds: float) -> Any:
    return client("lambda", function.arn.split(":")[3], seconds)


def _code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "an error")


@contextmanager
def _aws_errors() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        raise AgentError(Fault.REJECTED, _code(error)) from None
    except (BotoCoreError, HTTPError) as error:
        raise AgentError(Fault.UNREACHABLE, type(error).__name__) from None

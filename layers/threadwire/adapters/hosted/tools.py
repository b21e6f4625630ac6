"""Running a library Tool. Whatever goes wrong comes back as a marked result."""

import json
from collections.abc import Callable
from functools import partial

from botocore.exceptions import BotoCoreError, ClientError, ConnectionError
from urllib3.exceptions import HTTPError

from threadwire.adapters.hosted.clients import client
from threadwire.adapters.hosted.setting import Setting
from threadwire.adapters.hosted.toolbox import Offer
from threadwire.adapters.http.client import Call, Exchange, trust
from threadwire.adapters.tools import cloudwatch
from threadwire.adapters.tools.headers import server_headers
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.base.ports import Json, Secrets
from threadwire.core.base.redact import redact
from threadwire.core.base.text import size
from threadwire.core.config.tool import Http, Tool
from threadwire.core.hosted import results
from threadwire.core.hosted.arguments import http_request, refuse_undeclared
from threadwire.core.hosted.results import Result

# Read past the limit, so that a secret which lies across the cut is still recognised.
_OVERLAP = 8 * limits.KIB


def prepared(tool: Tool, offer: Offer, arguments: Json, setting: Setting) -> Callable[[], Result]:
    """The call, ready to run. Raises `BadArguments` now, so that nobody is asked to approve what cannot run."""
    spec, secrets = tool.spec, setting.services.secrets
    most = setting.agent.spec.limits.max_tool_result_bytes
    if not spec.mcp:
        refuse_undeclared(arguments, offer.schema)
    call: Callable[[], Result]
    if spec.http:
        url, body = http_request(spec.http.method, spec.http.url, spec.http.query, arguments)
        call = partial(_http, tool, spec.http, url, body, secrets, most + _OVERLAP)
    elif spec.function:
        call = partial(_lambda, spec.function.arn, arguments, spec.timeout, most + _OVERLAP)
    elif spec.cloudwatch:
        call = partial(cloudwatch.read, spec.cloudwatch, arguments, spec.timeout, setting.now)
    else:
        from threadwire.adapters.tools import mcp_tool

        call = partial(mcp_tool.call_tool, tool, offer.remote_name, arguments, secrets)

    def execute() -> Result:
        result = _marked(call)
        setting.log("tool_called", tool=offer.spec.name, failed=result.failed)
        if not spec.redact:
            return result
        # Redacting can bring what was cut under the limit, and the model must still be told of the cut.
        is_part = size(result.text) >= most + _OVERLAP
        return Result(redact(result.text[: most + _OVERLAP]), result.failed, is_part)

    return execute


def _marked(call: Callable[[], Result]) -> Result:
    try:
        return call()
    except AgentError as error:
        never_left = error.fault in (Fault.UNREACHABLE, Fault.UNAUTHORIZED)
        return (results.not_run if never_left else results.unknown)(error.detail)
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code", "an error")
        is_refusal = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500) < 500
        message = error.response.get("Error", {}).get("Message", "")
        return (
            results.failure(f"AWS answered {code}", message) if is_refusal else results.unknown(f"AWS answered {code}")
        )
    except ConnectionError:
        return results.not_run("AWS could not be reached")
    except (BotoCoreError, HTTPError):
        return results.unknown("it timed out, or the connection broke")


def _http(tool: Tool, http: Http, url: str, body: bytes, secrets: Secrets, most: int) -> Result:
    headers = {"content-type": "application/json"} if body else {}
    call = Call(http.method, url, headers | server_headers(tool, http, secrets), body)
    with Exchange(call, tool.spec.timeout, trust("")) as exchange:
        content = bytearray()
        for chunk in exchange.chunks():
            content += chunk
            if len(content) >= most:
                break
        text = content.decode("utf-8", "replace")
        if 200 <= exchange.status < 300:
            return Result(text or f"[HTTP {exchange.status}, with no content.]")
        return results.failure(f"HTTP {exchange.status}", text)


def _lambda(arn: str, arguments: Json, seconds: float, most: int) -> Result:
    response = client("lambda", arn.split(":")[3], seconds).invoke(FunctionName=arn, Payload=json.dumps(arguments))
    with response["Payload"] as payload:
        text = payload.read(most).decode("utf-8", "replace")
    return results.failure("the function raised an error", text) if response.get("FunctionError") else Result(text)

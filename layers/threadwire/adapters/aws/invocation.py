"""What happens around every handler: its log lines get the request's id, and its AWS calls may be traced."""

import functools
import os
from collections.abc import Callable
from typing import Any

from aws_lambda_powertools import Tracer

from threadwire.adapters.aws import telemetry
from threadwire.core.base import resources
from threadwire.core.base.ports import Json

TRACING = "THREADWIRE_TRACING"  # the stack sets it on the workers. The edge is spared the X-Ray SDK's import.

Handler = Callable[[Json, Any], Json]
_invocations = 0


def is_cold_start() -> bool:
    """Whether this environment was started for the invocation under way."""
    return _invocations == 1


def entry_point(handler: Handler) -> Handler:
    if os.environ.get(TRACING):
        # Only botocore is patched, and no handler is captured: URLs, results and our errors can hold people's text.
        Tracer(service=telemetry.SERVICE, patch_modules=["botocore"])

    @functools.wraps(handler)
    def invoke(event: Json, context: Any) -> Json:
        global _invocations
        _invocations += 1
        if event == resources.WARMING:
            return {}
        telemetry.logger().append_keys(requestId=getattr(context, "aws_request_id", None))
        try:
            return handler(event, context)
        except Exception as error:
            telemetry.CloudWatch(os.environ[resources.STACK]).log("handler_failed", error=error)
            raise

    return invoke

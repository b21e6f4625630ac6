"""The `Telemetry` port on CloudWatch: Lambda formats the log records as JSON, and metrics are embedded in the log."""

import json
import logging
import sys
import traceback
from collections.abc import Mapping

from threadwire.core.base import limits
from threadwire.core.base.metrics import NAMESPACE, STACK_DIMENSION, Metric
from threadwire.core.base.text import cut_bytes

_log = logging.getLogger("threadwire")
_log.setLevel(logging.INFO)
for _library in ("botocore", "httpx", "httpx2", "mcp"):  # they log every URL, and that of an upload is a credential
    logging.getLogger(_library).setLevel(logging.WARNING)
_TAKEN_NAMES = {*vars(logging.makeLogRecord({})), "message", "asctime"}  # `logging` refuses these, and `thread` is one


class CloudWatch:
    def __init__(self, stack: str) -> None:
        self._stack = stack
        self._correlation_id = ""

    def correlate(self, correlation_id: str) -> None:
        self._correlation_id = correlation_id

    def log(self, event: str, *, error: BaseException | None = None, **fields: object) -> None:
        fields["correlation_id"] = self._correlation_id
        if error:
            fields["error"] = describe(error)
            fields["where"] = [f"{f.name}:{f.lineno}" for f in traceback.extract_tb(error.__traceback__)[-6:]]
        extra = {f"{name}_id" if name in _TAKEN_NAMES else name: value for name, value in fields.items()}
        _log.log(logging.WARNING if error else logging.INFO, event, extra=extra)

    def count(self, metric: Metric, value: float = 1, dimensions: Mapping[str, str] | None = None) -> None:
        # Imported here because the functions that face the internet rarely count anything.
        from aws_lambda_powertools.metrics import EphemeralMetrics

        metrics = EphemeralMetrics(namespace=NAMESPACE)
        for name, label in {STACK_DIMENSION: self._stack, **(dimensions or {})}.items():
            metrics.add_dimension(name, label)
        metrics.add_metric(metric.label, metric.unit, value)
        # One write: `flush_metrics` prints the line's end apart, and another thread's line can fall between.
        sys.stdout.write(json.dumps(metrics.serialize_metric_set(), separators=(",", ":")) + "\n")


def describe(error: BaseException) -> str:
    """An error for the log. Only our own errors and AWS's are quoted: others can repeat the input they choked on."""
    kind = type(error)
    if kind.__module__.startswith(("threadwire", "botocore")):
        return cut_bytes(f"{kind.__name__}: {error}", limits.LOGGED_ERROR_BYTES)
    return kind.__name__

"""The `Telemetry` port on CloudWatch, through Powertools: one JSON line for each event, and one for each count."""

import json
import logging
import sys
import traceback
from collections.abc import Mapping
from functools import cache, partial

from aws_lambda_powertools import Logger
from aws_lambda_powertools.logging.formatter import RESERVED_LOG_ATTRS
from aws_lambda_powertools.metrics import EphemeralMetrics

from threadwire.core.base import limits
from threadwire.core.base.metrics import NAMESPACE, STACK_DIMENSION, Metric
from threadwire.core.base.text import cut_bytes

SERVICE = "threadwire"
_FRAMES_LOGGED = 8
_TAKEN_NAMES = {*RESERVED_LOG_ATTRS, "message"}  # `logging` refuses these as fields, and `thread` is one
_CLIENT_LIBRARIES = ("botocore", "httpcore", "httpx", "httpx2", "mcp", "slack_sdk", "urllib3")

for _library in _CLIENT_LIBRARIES:  # they log every URL, and that of an upload is a credential
    logging.getLogger(_library).setLevel(logging.WARNING)


@cache
def logger() -> Logger:
    serialize = partial(json.dumps, default=str, separators=(",", ":"))
    made = Logger(SERVICE, logging.INFO, utc=True, use_rfc3339=True, json_serializer=serialize)
    made.remove_keys(["location", "service"])  # they would be the same on every line
    return made


class CloudWatch:
    def __init__(self, stack: str) -> None:
        self._stack = stack
        self._correlation_id = ""
        self._logger = logger()

    def correlate(self, correlation_id: str) -> None:
        self._correlation_id = correlation_id

    def log(self, event: str, *, error: BaseException | None = None, **fields: object) -> None:
        extra = {f"{name}_id" if name in _TAKEN_NAMES else name: value for name, value in fields.items()}
        extra["correlation_id"] = self._correlation_id
        if error is None:
            self._logger.info(event, extra=extra)
            return
        extra |= {"error": describe(error), "where": _frames(error)}
        if is_bug(error):
            self._logger.error(event, extra=extra)
            self.count(Metric.BUGS)
        else:
            self._logger.warning(event, extra=extra)

    def count(self, metric: Metric, value: float = 1, dimensions: Mapping[str, str] | None = None) -> None:
        metrics = EphemeralMetrics(namespace=NAMESPACE)
        for name, label in {STACK_DIMENSION: self._stack, **(dimensions or {})}.items():
            metrics.add_dimension(name, label)
        metrics.add_metric(metric.label, metric.unit, value)
        # One write: `flush_metrics` prints the line's end apart, and another thread's line can fall between.
        sys.stdout.write(json.dumps(metrics.serialize_metric_set(), separators=(",", ":")) + "\n")


def is_bug(error: BaseException) -> bool:
    """Everything is, but for what our code raises on purpose and what a network or a service does to a client."""
    if isinstance(error, BaseExceptionGroup):
        return any(map(is_bug, error.exceptions))
    package = _package(type(error))
    if package == "threadwire":
        return isinstance(error, AssertionError | RuntimeError)  # such as a transition that is not allowed
    return not (package in _CLIENT_LIBRARIES or isinstance(error, OSError))


def describe(error: BaseException) -> str:
    """An error for the log. Only our own errors and AWS's are quoted: others can repeat the input they choked on."""
    kind = type(error)
    if _package(kind) in ("threadwire", "botocore"):
        return cut_bytes(f"{kind.__name__}: {error}", limits.LOGGED_ERROR_BYTES)
    return kind.__name__


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _frames(error: BaseException) -> list[str]:
    """File, line and function, innermost last: our own frames, and the one that raised. Never a variable's value."""
    while isinstance(error, BaseExceptionGroup):
        error = next(filter(is_bug, error.exceptions), error.exceptions[0])
    frames = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        module, code = str(frame.f_globals.get("__name__")), frame.f_code
        file = module.replace(".", "/") + ("/__init__.py" if "__path__" in frame.f_globals else ".py")
        frames.append(f"{file}:{line} {code.co_name}")
    ours = [frame for frame in frames[:-1] if frame.startswith("threadwire")]
    return [*ours, *frames[-1:]][-_FRAMES_LOGGED:]

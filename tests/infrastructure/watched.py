"""Threadwire's own metrics, as a stack watches them and as a log emits them: namespace, name, stack and dimensions."""

import json
import re

from threadwire.core.base.metrics import STACK_DIMENSION

_SEARCH = re.compile(r"""SEARCH\('\{(\w+),([\w,]+)\} MetricName="(\w+)" Stack="([\w-]+)"', '\w+'\)""")


def watched_series(template):
    series = set()
    for alarm in template.all("CloudWatch::Alarm"):
        dimensions = {each["Name"]: each["Value"] for each in alarm["Dimensions"]}
        series.add(_series(alarm["Namespace"], alarm["MetricName"], dimensions))
    for line in (line for widget in template.dashboard() for line in widget["properties"].get("metrics", ())):
        if isinstance(line[0], dict):
            namespace, names, name, stack = _SEARCH.fullmatch(line[0]["expression"]).groups()
            series.add(_series(namespace, name, dict.fromkeys(names.split(",")) | {STACK_DIMENSION: stack}))
        else:
            namespace, name, *pairs = [part for part in line if isinstance(part, str)]
            series.add(_series(namespace, name, dict(zip(pairs[::2], pairs[1::2], strict=True))))
    return {each for each in series if not each[0].startswith("AWS/")}


def emitted_series(log):
    """What CloudWatch would extract from the lines that are in its embedded metric format."""
    records = [json.loads(line) for line in log.splitlines() if line.startswith('{"_aws"')]
    return {
        _series(directive["Namespace"], metric["Name"], {name: record[name] for name in names})
        for record in records
        for directive in record["_aws"]["CloudWatchMetrics"]
        for names in directive["Dimensions"]
        for metric in directive["Metrics"]
    }


def _series(namespace, name, dimensions):
    stack = None if namespace.startswith("AWS/") else dimensions.get(STACK_DIMENSION)
    return namespace, name, stack, frozenset(dimensions)

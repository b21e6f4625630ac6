"""The CloudWatch tools. They only read, and they answer in few words, since every word joins the conversation."""

import json
import math
import re
from collections.abc import Callable
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from urllib3.exceptions import HTTPError

from threadwire.adapters.aws.graphs import draw_graph
from threadwire.adapters.aws.regional import client
from threadwire.core.agents.images import BadImage
from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.base.text import cut
from threadwire.core.config.tool import CloudWatch
from threadwire.core.hosted import results
from threadwire.core.hosted.arguments import window
from threadwire.core.hosted.results import Result
from threadwire.core.hosted.tool_files import image_file

_ALARM_TYPES = ["MetricAlarm", "CompositeAlarm"]
_ALARM_FIELDS = (
    *("AlarmName", "AlarmDescription", "StateValue", "StateReason", "StateUpdatedTimestamp", "Namespace", "MetricName"),
    *("Dimensions", "Statistic", "ExtendedStatistic", "Metrics", "Period", "EvaluationPeriods", "DatapointsToAlarm"),
    *("ComparisonOperator", "Threshold", "TreatMissingData", "AlarmRule"),
)
_CALLS_A_READ = 2


def read(tool: CloudWatch, arguments: Json, seconds: float, now: Callable[[], float]) -> Result:
    aws = client("logs" if tool.read == "logs" else "cloudwatch", tool.region, seconds / _CALLS_A_READ)
    if tool.read == "alarms":
        return _alarms(aws, arguments.get("name"))
    start, end = window(arguments, now())
    if tool.read == "metrics":
        period = _period(start, end, now())
        points = _metric(aws, arguments, start, end, period)
        if not points:
            return Result("No data in that window. A metric is found only with all of its dimensions.")
        if "graph" not in arguments:
            return Result(points)
        return _with_graph(Result(points), tool, arguments, _widget(arguments, start, end, period), seconds)
    if not any(fnmatchcase(arguments["group"], allowed) for allowed in tool.log_groups):
        return results.not_run(f"the only log groups that it may read are {', '.join(tool.log_groups)}")
    deadline = now() + seconds / _CALLS_A_READ
    return _logs(aws, arguments, start, end, lambda: now() < deadline)


def _alarms(aws: Any, name: str | None) -> Result:
    which = {"AlarmNames": [name]} if name else {"StateValue": "ALARM"}
    page = aws.describe_alarms(AlarmTypes=_ALARM_TYPES, MaxRecords=limits.CLOUDWATCH_ALARMS, **which)
    alarms = page.get("MetricAlarms", []) + page.get("CompositeAlarms", [])
    if not name:
        lines = [f"{alarm['AlarmName']}: {alarm.get('StateReason', '')}" for alarm in alarms]
        return Result(
            "\n".join(lines + (["[There are more.]"] if page.get("NextToken") else [])) or "No alarm is firing."
        )
    if not alarms:
        return results.failure("there is no alarm of that name")
    changes = aws.describe_alarm_history(
        AlarmName=name,
        AlarmTypes=_ALARM_TYPES,
        HistoryItemType="StateUpdate",
        MaxRecords=limits.CLOUDWATCH_CHANGES,
        ScanBy="TimestampDescending",
    )["AlarmHistoryItems"]
    shown = {field: alarms[0][field] for field in _ALARM_FIELDS if field in alarms[0]}
    shown["LatestChanges"] = [[change["Timestamp"], change["HistorySummary"]] for change in changes]
    return Result(json.dumps(shown, ensure_ascii=False, default=lambda moment: _stamp(moment.timestamp())))


def _period(start: float, end: float, now: float) -> int:
    # CloudWatch keeps minutes for 15 days, five minutes for 63, and then hours.
    age = (now - start) / limits.DAY
    grain = limits.MINUTE if age < 15 else 5 * limits.MINUTE if age < 63 else limits.HOUR
    return grain * math.ceil((end - start) / limits.CLOUDWATCH_POINTS / grain)


def _metric(aws: Any, arguments: Json, start: float, end: float, period: int) -> str:
    statistic = arguments.get("statistic", "Average")
    dimensions = [{"Name": name, "Value": value} for name, value in arguments.get("dimensions", {}).items()]
    metric = {"Namespace": arguments["namespace"], "MetricName": arguments["metric"], "Dimensions": dimensions}
    (series,) = aws.get_metric_data(
        MetricDataQueries=[{"Id": "m", "MetricStat": {"Metric": metric, "Period": period, "Stat": statistic}}],
        StartTime=datetime.fromtimestamp(start, UTC),
        EndTime=datetime.fromtimestamp(end, UTC),
    )["MetricDataResults"]
    points = sorted(zip(series["Timestamps"], series["Values"], strict=True))
    lines = (f"{_stamp(at.timestamp())} {value:.6g}" for at, value in points)
    return "\n".join([f"{statistic} for each {period} s", *lines]) if points else ""


def _widget(arguments: Json, start: float, end: float, period: int) -> Json:
    statistic = arguments.get("statistic", "Average")
    metric = [arguments["namespace"], arguments["metric"], *[*pair for pair in arguments.get("dimensions", {}).items()]]
    return {
        "title": f"{arguments['metric']}, {statistic} (UTC)",
        "metrics": [metric],
        "stat": statistic,
        "period": period,
        "start": _stamp(start),
        "end": _stamp(end),
    }


def _with_graph(points: Result, tool: CloudWatch, arguments: Json, widget: Json, seconds: float) -> Result:
    """The points stand if there is no graph."""
    name = re.sub(r"[^\w-]+", "-", arguments["metric"], flags=re.ASCII)[: limits.FILE_NAME_UNITS // 2]
    try:
        graph = image_file(name, draw_graph(widget, tool.region, seconds / _CALLS_A_READ))
    except BotoCoreError, ClientError, HTTPError, BadImage:
        return points.noting("The graph could not be drawn.")
    return points._replace(files=(graph,), attached=(graph,) if arguments["graph"] == "attach" else ())


def _logs(aws: Any, arguments: Json, start: float, end: float, has_time: Callable[[], bool]) -> Result:
    request = {"logGroupName": arguments["group"], "startTime": int(start * 1000), "endTime": int(end * 1000)}
    request |= {"startFromHead": False, "limit": limits.CLOUDWATCH_EVENTS + 1}  # one more shows that there are more
    if arguments.get("filter"):
        request["filterPattern"] = arguments["filter"]
    events: list[Json] = []
    while True:  # a page can be empty and still not the last
        page = aws.filter_log_events(**request)
        events += page["events"]
        request["nextToken"] = page.get("nextToken")
        if not request["nextToken"] or len(events) > limits.CLOUDWATCH_EVENTS or not has_time():
            break
    newest = sorted(events, key=lambda event: -event["timestamp"])[: limits.CLOUDWATCH_EVENTS]
    units = limits.CLOUDWATCH_EVENT_UNITS
    lines = [f"{_stamp(each['timestamp'] / 1000)} {cut(each['message'].strip(), units)}" for each in newest]
    if request["nextToken"] or len(events) > limits.CLOUDWATCH_EVENTS:
        lines.append("[The window was not read to its start. Narrow it or the filter.]")
    return Result("\n".join(lines) or "No events in that window.")


def _stamp(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%SZ}"

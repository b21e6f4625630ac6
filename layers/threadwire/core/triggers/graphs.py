"""The graph of a CloudWatch alarm, as a widget for CloudWatch to draw."""

import json
from contextlib import suppress
from datetime import UTC, datetime

from threadwire.core.base import limits
from threadwire.core.base.ports import Json

_SHORTEST_WINDOW = 3 * limits.HOUR
_PERIODS_SHOWN = 24


def alarm_widget(event: Json, fired_at: float) -> Json | None:
    """None for a composite alarm, which has no metric."""
    detail = event["detail"]
    if not (queries := (detail.get("configuration") or {}).get("metrics")):
        return None
    has_math = any("metricStat" not in query for query in queries)
    period = max((query.get("metricStat") or query).get("period") or limits.MINUTE for query in queries)
    marks: Json = {"vertical": [{"value": _moment(fired_at), "label": "ALARM"}]}
    with suppress(KeyError, TypeError, ValueError):  # an alarm on anomalies has a band in place of a threshold
        threshold = float(json.loads(detail["state"]["reasonData"])["threshold"])
        marks["horizontal"] = [{"value": threshold, "label": "Threshold"}]
    return {
        "metrics": [_line(query, has_math) for query in queries],
        "period": period,
        "start": _moment(fired_at - max(_SHORTEST_WINDOW, _PERIODS_SHOWN * period)),
        "annotations": marks,
        "region": event["region"],
    }


def _line(query: Json, has_math: bool) -> list[object]:
    # The event of an alarm on one metric has an id that a widget would refuse, and only an expression needs ids.
    options = {"id": query["id"], "visible": query.get("returnData", True)} if has_math else {}
    options |= {name: query[name] for name in ("label", "accountId") if query.get(name)}
    if not (stat := query.get("metricStat")):
        return [options | {"expression": query["expression"]}]
    metric = stat["metric"]
    dimensions = [part for pair in (metric.get("dimensions") or {}).items() for part in pair]
    return [
        metric["namespace"],
        metric["name"],
        *dimensions,
        options | {"stat": stat["stat"], "period": stat["period"]},
    ]


def _moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%S}.000Z"

"""Graphs of metrics, which CloudWatch draws."""

import json

from threadwire.adapters.aws.regional import client
from threadwire.core.base.ports import Json

_SIZE = {"width": 900, "height": 400}


def draw_graph(widget: Json, region: str | None, seconds: float) -> bytes:
    """A PNG of a metric widget, in one try. Raises botocore's errors, and always does in GovCloud."""
    aws = client("cloudwatch", region, seconds)
    return bytes(aws.get_metric_widget_image(MetricWidget=json.dumps(_SIZE | widget))["MetricWidgetImage"])

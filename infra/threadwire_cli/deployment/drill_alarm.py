"""A CloudWatch alarm that exists for a few seconds, to see its event pass through the stack's rule."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadwire.core.base.assumptions import TEST_ALARM_PREFIX
from threadwire_cli.deployment.base import Deployment


@contextmanager
def firing_alarm(target: Deployment) -> Iterator[str]:
    """Yields its name. It has no actions, and watches a metric that has no data."""
    cloudwatch, name = target.client("cloudwatch"), TEST_ALARM_PREFIX + target.runtime.new_id()[:12]
    cloudwatch.put_metric_alarm(
        AlarmName=name,
        AlarmDescription="Made by `threadwire selftest`, which also deletes it. Nothing is wrong.",
        Namespace="Threadwire/SelfTest",
        MetricName="Nothing",
        Statistic="Sum",
        Period=60,
        EvaluationPeriods=1,
        Threshold=1,
        ComparisonOperator="GreaterThanThreshold",
        TreatMissingData="ignore",
    )
    try:
        cloudwatch.set_alarm_state(AlarmName=name, StateValue="ALARM", StateReason="A self-test")
        yield name
    finally:
        cloudwatch.delete_alarms(AlarmNames=[name])

"""What wakes the functions that no request calls: queues, the audit table's stream and schedules."""

from aws_cdk import Duration
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_lambda as lambda_
from aws_cdk.aws_lambda_event_sources import SqsDlq

from threadwire.core.base import resources
from threadwire.core.base.resources import QueueName
from threadwire_cdk.functions import Function
from threadwire_cdk.storage import Storage


def read_queue(function: Function, storage: Storage, queue: QueueName, *, at_once: float) -> None:
    """The cap is on the mapping: an account with a small quota refuses any reserved concurrency."""
    lambda_.EventSourceMapping(
        function,
        "UrgentQueueMapping" if queue == "urgent" else "QueueMapping",
        target=function.target,
        event_source_arn=storage.queues[queue].queue_arn,
        batch_size=resources.QUEUES[queue].batch_size,
        max_concurrency=at_once,
        report_batch_item_failures=True,
    )


def read_audit_stream(function: Function, storage: Storage) -> None:
    """Retries until the stream drops a record, after 24 hours. Batching keeps its use of the Lambda quota low."""
    inserted_entries = {"eventName": ["INSERT"], "dynamodb": {"NewImage": {"kind": {"S": ["audit"]}}}}
    lambda_.EventSourceMapping(
        function,
        "StreamMapping",
        target=function.target,
        event_source_arn=storage.tables["audit"].table_stream_arn,
        starting_position=lambda_.StartingPosition.TRIM_HORIZON,
        batch_size=100,
        max_batching_window=Duration.seconds(5),
        filters=[lambda_.FilterCriteria.filter(inserted_entries)],
        report_batch_item_failures=True,
        on_failure=SqsDlq(storage.undelivered_events),
    )


def schedule_sweeps(function: Function) -> None:
    for sweep, minutes in resources.SWEEPS.items():
        rule = events.Rule(function, sweep.title(), schedule=events.Schedule.rate(Duration.minutes(minutes)))
        rule.add_target(
            targets.LambdaFunction(function.target, event=events.RuleTargetInput.from_object({"sweep": sweep}))
        )
    # Otherwise Lambda keeps throttled sweeps for six hours, and runs them all at once when there is room again.
    function.function.configure_async_invoke(max_event_age=Duration.minutes(5))

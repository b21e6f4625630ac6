"""The tables, the queues and the bucket of files."""

from aws_cdk import Duration, RemovalPolicy
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_kms as kms
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from threadwire.adapters.aws import file_bucket
from threadwire.core.base import limits, resources
from threadwire.core.base.resources import QueueName, TableName
from threadwire_cdk import nag

_LONGEST_RETENTION = Duration.days(14)


class Storage(Construct):
    """A new construct id would replace the table, queue or bucket that has it, so these ids must never change."""

    def __init__(self, scope: Construct, id: str, *, timeouts: dict[str, int], key: kms.IKey | None) -> None:
        super().__init__(scope, id)
        self._key = key
        self.tables = {name: self._table(name) for name in resources.TABLES}
        self.dead_letters = {name: self._dead_letters(name) for name in resources.QUEUES}
        self.queues = {name: self._queue(name, timeouts[it.function]) for name, it in resources.QUEUES.items()}
        self.files = self._bucket()
        # EventBridge and a stream's mapping accept only a standard queue for their dead letters.
        self.undelivered_events = sqs.Queue(
            self,
            "UndeliveredEvents",
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
            retention_period=_LONGEST_RETENTION,
        )
        nag.acknowledge(self.undelivered_events, "SQS3", "This is a dead-letter queue.")

    def environment(self) -> dict[str, str]:
        return {
            **{resources.table_variable(name): table.table_name for name, table in self.tables.items()},
            **{resources.queue_variable(name): queue.queue_url for name, queue in self.queues.items()},
            **{resources.queue_variable(name, dead=True): dead.queue_url for name, dead in self.dead_letters.items()},
            file_bucket.BUCKET: self.files.bucket_name,
        }

    def _bucket(self) -> s3.Bucket:
        """It has no versions, so that what is erased is gone."""
        # For a file that no thread leads to, such as one that a turn wrote just after a forced erasure.
        oldest = Duration.seconds(limits.THREAD_TTL_MAX + limits.EXPIRED_SESSION_KEPT)
        bucket = s3.Bucket(
            self,
            "Files",
            encryption=s3.BucketEncryption.KMS if self._key else s3.BucketEncryption.S3_MANAGED,
            encryption_key=self._key,
            bucket_key_enabled=True if self._key else None,
            block_public_access=s3.BlockPublicAccess.BLOCK_ALL,
            enforce_ssl=True,
            lifecycle_rules=[s3.LifecycleRule(expiration=oldest)],
            removal_policy=RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
        )
        nag.acknowledge(bucket, "S1", "Access logs would name threads after their erasure. CloudTrail can log reads.")
        return bucket

    def _table(self, name: TableName) -> dynamodb.Table:
        table = dynamodb.Table(
            self,
            f"{name.title()}Table",
            partition_key=text_attribute("pk"),
            sort_key=text_attribute("sk"),
            billing_mode=dynamodb.BillingMode.PAY_PER_REQUEST,
            encryption_key=self._key,
            point_in_time_recovery_specification={"point_in_time_recovery_enabled": True},
            removal_policy=RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
            stream=dynamodb.StreamViewType.NEW_IMAGE if name == "audit" else None,
        )
        add_indexes(table, resources.TABLES[name])
        return table

    def _dead_letters(self, name: QueueName) -> sqs.Queue:
        return self._fifo(f"{name.title()}DeadLetters")

    def _queue(self, name: QueueName, function_timeout: int) -> sqs.Queue:
        return self._fifo(
            f"{name.title()}Queue",
            # EventBridge cannot set a deduplication id. Our own ids take precedence over the content's hash.
            content_based_deduplication=name == "intake",
            visibility_timeout=Duration.seconds(resources.visibility_timeout(function_timeout)),
            dead_letters=sqs.DeadLetterQueue(
                queue=self.dead_letters[name], max_receive_count=resources.QUEUES[name].max_receives
            ),
        )

    def _fifo(
        self,
        id: str,
        *,
        content_based_deduplication: bool = False,
        visibility_timeout: Duration | None = None,
        dead_letters: sqs.DeadLetterQueue | None = None,
    ) -> sqs.Queue:
        return sqs.Queue(
            self,
            id,
            fifo=True,
            content_based_deduplication=content_based_deduplication,
            deduplication_scope=sqs.DeduplicationScope.MESSAGE_GROUP,
            fifo_throughput_limit=sqs.FifoThroughputLimit.PER_MESSAGE_GROUP_ID,
            max_message_size_bytes=limits.REQUEST_BYTES,
            visibility_timeout=visibility_timeout,
            retention_period=_LONGEST_RETENTION,
            dead_letter_queue=dead_letters,
            encryption=sqs.QueueEncryption.KMS if self._key else sqs.QueueEncryption.SQS_MANAGED,
            encryption_master_key=self._key,
            enforce_ssl=True,
        )


def add_indexes(table: dynamodb.Table, indexes: tuple[resources.Index, ...]) -> None:
    for index in indexes:
        table.add_global_secondary_index(
            index_name=index.name,
            partition_key=text_attribute(f"{index.name}_pk"),
            sort_key=text_attribute(f"{index.name}_sk"),
            projection_type=dynamodb.ProjectionType.ALL if index.whole_items else dynamodb.ProjectionType.KEYS_ONLY,
        )


def text_attribute(attribute: str) -> dynamodb.Attribute:
    return dynamodb.Attribute(name=attribute, type=dynamodb.AttributeType.STRING)

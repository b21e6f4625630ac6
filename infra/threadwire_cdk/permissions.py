"""Who may do what. Each action here is one that a function's code calls; the CDK's own grants allow far more."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from aws_cdk import Aws, Fn, Stack
from aws_cdk import aws_iam as iam
from constructs import Construct

from threadwire.adapters.aws import audit_stream
from threadwire.core.base import resources
from threadwire.core.base.bucket import thread_prefix
from threadwire.core.base.resources import QueueName, TableName
from threadwire_cdk import nag
from threadwire_cdk.agent_access import Grant
from threadwire_cdk.faults import CannotDeploy
from threadwire_cdk.functions import Function
from threadwire_cdk.storage import Storage

# IAM allows a role 10 managed policies of 6,144 characters.
_POLICIES_PER_ROLE = 10
_POLICY_CHARACTERS = 6144 - len('{"Statement":[],"Version":"2012-10-17"}')
_STATEMENT = '{"Action":[],"Effect":"Allow","Resource":[]},'
_PLACEHOLDER = re.compile(r"\$\{(AWS::\w+)\}")
_LONGEST = {"AWS::Partition": "aws-us-gov", "AWS::Region": "ap-southeast-1", "AWS::AccountId": "123456789012"}

_THREADS_FILES = thread_prefix("*").removesuffix("/")
_SWEPT_INDEXES: list[tuple[TableName, str]] = [
    ("state", "due"),
    ("state", "expiry"),
    ("rates", "expiry"),
    ("audit", "time"),
]


def secret_grants(stack: str, paths: Iterable[str]) -> list[Grant]:
    """Secrets Manager ends an ARN with six random characters, so this holds for a secret that is created later."""
    prefix = "arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:"
    return [Grant(("secretsmanager:GetSecretValue",), f"{prefix}{resources.secret_id(stack, p)}-??????") for p in paths]


def allow(function: Function, grant: Grant) -> None:
    function.allow(grant.actions, [_resolved(grant.resource)])


def allow_configured(scope: Construct, id: str, grants: Iterable[Grant], functions: Sequence[Function]) -> None:
    """Grants that grow with the config. Hundreds of secrets do not fit one policy, and a wildcard would leak."""
    pages = list(_pages(sorted(set(grants))))
    if len(pages) > _POLICIES_PER_ROLE:
        raise CannotDeploy(
            f"The config names more secrets and signed agents than IAM lets one role list "
            f"({len(pages)} policies, {_POLICIES_PER_ROLE} allowed). Share secrets between Bindings, or deploy twice."
        )
    for number, page in enumerate(pages, 1):
        statements = [
            iam.PolicyStatement(actions=[*actions], resources=[_resolved(grant.resource) for grant in same])
            for actions, same in groupby(page, key=lambda grant: grant.actions)
        ]
        policy = iam.ManagedPolicy(scope, f"{id}{number}", statements=statements, roles=[f.role for f in functions])
        for function in functions:
            function.function.node.add_dependency(policy)  # or an upgrade could run a config ahead of its grants
        for resource in {grant.resource for grant in page if "*" in grant.resource}:
            printed = _PLACEHOLDER.sub(r"<\1>", resource)
            nag.acknowledge_wildcard(policy, printed, "It follows from an agent in the config.")


def _pages(grants: Iterable[Grant]) -> Iterator[list[Grant]]:
    page: list[Grant] = []
    room = _POLICY_CHARACTERS
    for grant in grants:
        if _characters(grant, after=page) > room:
            yield page
            page, room = [], _POLICY_CHARACTERS
        room -= _characters(grant, after=page)
        page.append(grant)
    if page:
        yield page


def _characters(grant: Grant, *, after: Sequence[Grant]) -> int:
    """What it adds to a policy, at most. Grants of the same actions share a statement."""
    resource = _PLACEHOLDER.sub(lambda found: _LONGEST[found[1]], grant.resource)
    if after and after[-1].actions == grant.actions:
        return len(f'"{resource}",')
    return len(_STATEMENT) + sum(len(f'"{text}",') for text in (resource, *grant.actions))


def _resolved(resource: str) -> str:
    return Fn.sub(resource) if "${" in resource else resource


def allow_sending(function: Function, storage: Storage, queues: Iterable[QueueName]) -> None:
    function.allow(["sqs:SendMessage"], [storage.queues[name].queue_arn for name in queues])


def allow_work(function: Function, storage: Storage) -> None:
    """What `intake`, `turns`, `outbox` and `sweeps` all do. IAM checks a transaction as its single writes."""
    tables = storage.tables
    function.allow(
        ["dynamodb:DeleteItem", "dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:Query"],
        [tables["state"].table_arn, tables["rates"].table_arn],
    )
    function.allow(["dynamodb:PutItem"], [tables["audit"].table_arn])
    allow_sending(function, storage, resources.QUEUES)


def allow_consuming(function: Function, storage: Storage, queue: QueueName) -> None:
    function.allow(
        ["sqs:ChangeMessageVisibility", "sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:ReceiveMessage"],
        [storage.queues[queue].queue_arn],
    )


def allow_sweeping(function: Function, storage: Storage) -> None:
    indexes = [f"{storage.tables[table].table_arn}/index/{index}" for table, index in _SWEPT_INDEXES]
    function.allow(["dynamodb:Query"], indexes)
    function.allow(["dynamodb:DeleteItem"], [storage.tables["audit"].table_arn])
    function.allow(
        ["sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:ReceiveMessage", "sqs:SendMessage"],
        [storage.dead_letters["intake"].queue_arn],
    )


def allow_files(function: Function, storage: Storage, actions: Sequence[str]) -> None:
    # S3 tells only those who may list that a key is missing. To others it says that access is denied.
    function.allow(["s3:ListBucket"], [storage.files.bucket_arn])
    function.allow(actions, [storage.files.arn_for_objects(_THREADS_FILES)])
    nag.acknowledge_objects(function, storage.files, _THREADS_FILES, "Any thread can have files.")


def allow_summing_spend(function: Function, storage: Storage) -> None:
    """With or without a cap in the config, so that `threadwire apply` can add one."""
    function.allow(["dynamodb:Query"], [f"{storage.tables['audit'].table_arn}/index/binding"])


def allow_graphs(function: Function) -> None:
    function.allow(["cloudwatch:GetMetricWidgetImage"], ["*"])
    nag.acknowledge_wildcard(function, "*", "GetMetricWidgetImage has no resource.")


def allow_publishing_audit(function: Function, storage: Storage) -> None:
    function.allow(
        ["dynamodb:DescribeStream", "dynamodb:GetRecords", "dynamodb:GetShardIterator"],
        [str(storage.tables["audit"].table_stream_arn)],
    )
    function.allow(["dynamodb:ListStreams"], ["*"])
    nag.acknowledge_wildcard(function, "*", "A stream's mapping needs ListStreams, which has no resource.")
    bus = Stack.of(function).format_arn(service="events", resource="event-bus", resource_name="default")
    # Any other source could forge another system's events. The key is always there on AWS.
    function.allow(["events:PutEvents"], [bus], {"StringEqualsIfExists": {"events:source": audit_stream.SOURCE}})
    function.allow(["sqs:SendMessage"], [storage.undelivered_events.queue_arn])


def key_use(key_arn: str) -> iam.PolicyStatement:
    """A role may use the key only through these services, which check its other permissions first."""
    services = [f"{service}.{Aws.REGION}.amazonaws.com" for service in ("dynamodb", "s3", "secretsmanager", "sqs")]
    return iam.PolicyStatement(
        actions=["kms:Decrypt", "kms:GenerateDataKey"],
        resources=[key_arn],
        conditions={"StringEquals": {"kms:ViaService": services}},
    )

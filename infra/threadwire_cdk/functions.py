"""One function, with a role and a log group of its own."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from aws_cdk import AssetHashType, Duration, RemovalPolicy
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from constructs import Construct

from threadwire.core.base import resources
from threadwire_cdk import nag, packaging
from threadwire_cdk.settings import Settings, Vpc

# The CDK has no constant for this version yet.
RUNTIME = lambda_.Runtime(f"python{packaging.PYTHON}", lambda_.RuntimeFamily.PYTHON, supports_snap_start=True)
_ARCHITECTURES = {"arm64": lambda_.Architecture.ARM_64, "x86_64": lambda_.Architecture.X86_64}
_NETWORK_ACTIONS = [
    "ec2:AssignPrivateIpAddresses",
    "ec2:CreateNetworkInterface",
    "ec2:DeleteNetworkInterface",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeSubnets",
    "ec2:UnassignPrivateIpAddresses",
]


class DependencyLayer(lambda_.LayerVersion):
    def __init__(self, scope: Construct, id: str, settings: Settings, dependencies: packaging.Dependencies) -> None:
        build = packaging.build_layer(settings.architecture, dependencies)
        super().__init__(
            scope,
            id,
            code=_asset(build),
            compatible_runtimes=[RUNTIME],
            compatible_architectures=[_ARCHITECTURES[settings.architecture]],
            description="The libraries that Threadwire's functions import",
        )
        self.content_hash = build.name


def log_group(scope: Construct, id: str, settings: Settings, name: str | None = None) -> logs.LogGroup:
    group = logs.LogGroup(scope, id, log_group_name=name, removal_policy=RemovalPolicy.DESTROY)
    resource = group.node.default_child
    assert isinstance(resource, logs.CfnLogGroup)
    resource.retention_in_days = settings.log_retention_days
    return group


class Function(Construct):
    """It starts out allowed to write its log, and nothing else."""

    def __init__(
        self,
        scope: Construct,
        name: str,
        *,
        settings: Settings,
        code: Path,
        layer: DependencyLayer,
        memory: int,
        timeout: int,
        environment: Mapping[str, str],
        in_cycle: bool = False,
        snap_start: bool = False,
    ) -> None:
        super().__init__(scope, name.title().replace("_", ""))
        self.logs = log_group(self, "Logs", settings)
        self.role = iam.Role(self, "Role", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"))
        self.allow(["logs:CreateLogStream", "logs:PutLogEvents"], [self.logs.log_group_arn])
        self.function = lambda_.Function(
            self,
            "Default",
            description=f"Threadwire: {name}",
            runtime=RUNTIME,
            architecture=_ARCHITECTURES[settings.architecture],
            code=_asset(code),
            handler=f"threadwire_functions.{name}.handler",
            layers=[layer],
            memory_size=memory,
            timeout=Duration.seconds(timeout),
            environment=dict(environment),
            role=self.role,
            log_group=self.logs,
            logging_format=lambda_.LoggingFormat.JSON,
            application_log_level_v2=lambda_.ApplicationLogLevel.INFO,
            # Lambda drops the 17th hop of a chain that passes through SQS, and a long turn takes more.
            recursive_loop=lambda_.RecursiveLoop.ALLOW if in_cycle else None,
            tracing=lambda_.Tracing.ACTIVE if settings.tracing else None,
            snap_start=lambda_.SnapStartConf.ON_PUBLISHED_VERSIONS if snap_start else None,
        )
        # The template names a layer by an id that never changes, so a new layer would not make a new version by itself.
        self.function.invalidate_version_based_on(layer.content_hash)
        if settings.tracing:
            nag.acknowledge_wildcard(self, "*", "X-Ray's actions have no resource.")
        # What callers invoke. Only a published version has a snapshot.
        self.target: lambda_.IFunction = self.function.add_alias("live") if snap_start else self.function
        nag.acknowledge(self.function, "L1", "The layer is built and tested for this runtime.")
        if name in resources.KEPT_WARM:
            self._keep_warm()

    def _keep_warm(self) -> None:
        every = events.Schedule.rate(Duration.minutes(resources.WARMING_MINUTES))
        call = targets.LambdaFunction(self.target, event=events.RuleTargetInput.from_object(resources.WARMING))
        events.Rule(self, "Warming", schedule=every, targets=[call])
        # Otherwise Lambda keeps a throttled call for six hours.
        self.target.configure_async_invoke(max_event_age=Duration.minutes(1), retry_attempts=0)

    def allow(
        self, actions: Sequence[str], resources: Sequence[str], conditions: Mapping[str, object] | None = None
    ) -> None:
        self.role.add_to_policy(iam.PolicyStatement(actions=[*actions], resources=resources, conditions=conditions))

    def join(self, vpc: Vpc) -> None:
        """Subnets are taken by id, so that a synth needs no lookup and no credentials."""
        resource = self.function.node.default_child
        assert isinstance(resource, lambda_.CfnFunction)
        resource.vpc_config = lambda_.CfnFunction.VpcConfigProperty(
            subnet_ids=vpc.subnet_ids, security_group_ids=vpc.security_group_ids
        )
        self.allow(_NETWORK_ACTIONS, ["*"])
        # Those are for the Lambda service. Only calls from the function's own code carry this key.
        from_the_code = {"ArnLike": {"lambda:SourceFunctionArn": "arn:*:lambda:*:*:function:*"}}
        self.role.add_to_policy(
            iam.PolicyStatement(
                effect=iam.Effect.DENY, actions=_NETWORK_ACTIONS, resources=["*"], conditions=from_the_code
            )
        )
        nag.acknowledge_wildcard(self, "*", "Lambda requires it to attach a function to a VPC.")


def _asset(build: Path) -> lambda_.Code:
    archive = str(packaging.archive_of(build))
    return lambda_.Code.from_asset(archive, asset_hash=build.name, asset_hash_type=AssetHashType.CUSTOM)

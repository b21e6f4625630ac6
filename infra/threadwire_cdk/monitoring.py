"""The dashboard, and the alarms for what needs a person.

CloudWatch bills each metric that an alarm reads, every month, so an alarm here has to earn its place.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from aws_cdk import Aws, Duration
from aws_cdk import aws_apigatewayv2 as http
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sns as sns
from aws_cdk import aws_sqs as sqs
from aws_cdk.aws_cloudwatch_actions import SnsAction
from constructs import Construct

from threadwire.core.base import resources
from threadwire.core.base.metrics import NAMESPACE, STACK_DIMENSION, Metric
from threadwire.core.base.resources import QueueName
from threadwire_cdk.functions import Function
from threadwire_cdk.storage import Storage

_PERIOD = Duration.minutes(5)
_DeadLetters = QueueName | Literal["events"]


class Monitoring(Construct):
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        name: str,
        api: http.HttpApi,
        storage: Storage,
        functions: Mapping[str, Function],
        email: str | None,
        hosts_agents: bool,
    ) -> None:
        super().__init__(scope, id)
        self._name = name
        self._api = api
        self._storage = storage
        self._functions = {name: function.function for name, function in functions.items()}
        dead: dict[_DeadLetters, sqs.Queue] = dict(
            [*storage.dead_letters.items(), ("events", storage.undelivered_events)]
        )
        self._dead_letters = {name: it.metric_approximate_number_of_messages_visible() for name, it in dead.items()}
        self.topic = self._topic(email)
        # A dashboard's name is unique in the whole account, not just in its Region.
        self.dashboard = cloudwatch.Dashboard(self, "Dashboard", dashboard_name=f"{name}-{Aws.REGION}")
        alarms = [*self._alarms(), self._cost_alarm(), *([self._token_alarm()] if hosts_agents else [])]
        self.dashboard.add_widgets(cloudwatch.AlarmStatusWidget(title="Alarms", alarms=alarms, width=24, height=4))
        self.dashboard.add_widgets(*self._graphs())

    def _topic(self, email: str | None) -> sns.Topic:
        topic = sns.Topic(self, "Topic", enforce_ssl=True)
        # Requiring TLS replaces the default policy, which is what would have let CloudWatch publish.
        topic.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
                actions=["sns:Publish"],
                resources=[topic.topic_arn],
                conditions={"StringEquals": {"aws:SourceAccount": Aws.ACCOUNT_ID}},
            )
        )
        if email:
            sns.Subscription(self, "Email", topic=topic, protocol=sns.SubscriptionProtocol.EMAIL, endpoint=email)
        return topic

    def _alarms(self) -> list[cloudwatch.IAlarm]:
        alarm, ours = self._alarm, self._metric
        doctor = "Run `threadwire doctor`."
        return [
            alarm(
                "RequestsFailing",
                self._api.metric_server_error(statistic="Sum"),
                3,
                f"Events from Slack or alert webhooks are being refused, and Slack retries only 3 times. {doctor}",
            ),
            alarm(
                "SlowAcknowledgement",
                self._api.metric_latency(statistic="p90"),
                2500,
                "Slack waits 3 s for an acknowledgement. Look for Lambda throttles on the dashboard.",
                periods=3,
            ),
            alarm(
                "IntakeBacklog",
                self._storage.queues["intake"].metric_approximate_age_of_oldest_message(),
                300,
                "Acknowledged events have waited 5 minutes to be read. See the log of the intake function.",
            ),
            *(
                alarm(f"{name.title()}DeadLetters", metric, 1, self._dead_letter_advice(name))
                for name, metric in self._dead_letters.items()
            ),
            alarm(
                "SweepsFailing",
                self._functions["sweeps"].metric_errors(),
                3,
                "Overdue work is not being woken, or old data not deleted. See the log of the sweeps function.",
                no_data=cloudwatch.TreatMissingData.BREACHING,  # it runs every minute, unless something stops it
            ),
            alarm(
                "AuditEventsLate",
                self._functions["audit_events"].metric("IteratorAge", statistic="Maximum"),
                15 * 60 * 1000,
                "Audit events are not reaching EventBridge. The table has them; its stream retries for 24 hours.",
            ),
            alarm(
                "Bugs",
                ours(Metric.BUGS),
                1,
                "Threadwire's own code failed. Search the functions' logs for ERROR, which gives the file and line.",
            ),
            alarm("TurnsFailing", ours(Metric.FAILED_TURNS), 3, f"Turns are ending without an answer. {doctor}"),
            alarm("OutboxLate", ours(Metric.OUTBOX_AGE, "Maximum"), 600, f"A post is 10 minutes late. {doctor}"),
            alarm("PostsAbandoned", ours(Metric.POSTS_ABANDONED), 1, f"Slack refused a post for good. {doctor}"),
            alarm(
                "SlackEventCapReached",
                ours(Metric.SLACK_EVENTS_DROPPED),
                1,
                "Slack is dropping events past its hourly cap. Take the bot out of busy channels that have no Binding.",
            ),
            alarm(
                "BindingsNotReady",
                ours(Metric.BINDINGS_NOT_READY, "Minimum"),
                1,
                "A Binding has not been ready for 15 minutes. `threadwire status` says which, and why.",
                periods=3,
            ),
        ]

    def _cost_alarm(self) -> cloudwatch.IAlarm:
        """With or without a cap in the config, since `threadwire apply` can add one."""
        advice = "A Binding has reached its `limits.maxCostPerDay` and refuses turns. `threadwire usage` says which."
        return self._alarm("CostCapReached", self._metric(Metric.COST_CAP_REACHED), 1, advice)

    def _token_alarm(self) -> cloudwatch.IAlarm:
        advice = "A hosted agent has used its `limits.maxTokensPerDay` and is refusing turns."
        return self._alarm("TokenCapReached", self._metric(Metric.TOKEN_CAP_REACHED), 1, advice)

    def _dead_letter_advice(self, queue: _DeadLetters) -> str:
        if queue == "events":
            return (
                "A CloudWatch alarm did not reach intake, or an audit event EventBridge. The queue's messages say why."
            )
        reader = resources.QUEUES[queue].function
        return f"The {reader} function kept failing on a message. See its log, then run `threadwire redrive`."

    def _alarm(
        self,
        id: str,
        metric: cloudwatch.Metric,
        at_least: float,
        advice: str,
        *,
        periods: int = 1,
        no_data: cloudwatch.TreatMissingData = cloudwatch.TreatMissingData.NOT_BREACHING,
    ) -> cloudwatch.Alarm:
        alarm = cloudwatch.Alarm(
            self,
            id,
            alarm_name=f"{self._name}-{id}",
            alarm_description=advice,
            metric=metric,
            threshold=at_least,
            evaluation_periods=periods,
            treat_missing_data=no_data,
        )
        alarm.add_alarm_action(SnsAction(self.topic))
        return alarm

    def _graphs(self) -> list[cloudwatch.IWidget]:
        ours, split = self._metric, self._split
        functions, queues = self._functions.items(), self._storage.queues.items()
        graphs: dict[str, Sequence[cloudwatch.IMetric]] = {
            "Acknowledgement time (ms)": [self._api.metric_latency(statistic=p, label=p) for p in ("p50", "p99")],
            "Time to first text (ms)": [ours(Metric.FIRST_TEXT, p).with_(label=p) for p in ("p50", "p99")],
            "Turns by outcome": [split(Metric.TURNS)],
            "Trigger decisions": [split(Metric.TRIGGER_DECISIONS)],
            "Votes": [split(Metric.VOTES)],
            "Approvals": [split(Metric.APPROVALS)],
            "Outbox age (s)": [ours(Metric.OUTBOX_AGE, "Maximum")],
            "Slack 429s and refusals": [
                ours(Metric.SLACK_THROTTLES),
                ours(Metric.POSTS_ABANDONED),
                ours(Metric.SLACK_EVENTS_DROPPED),
            ],
            "Dead letters": [metric.with_(label=name) for name, metric in self._dead_letters.items()],
            "Bindings not ready": [ours(Metric.BINDINGS_NOT_READY, "Maximum")],
            "Failed turns and take-overs": [ours(Metric.FAILED_TURNS), ours(Metric.TAKE_OVERS)],
            "Oldest queued message (s)": [q.metric_approximate_age_of_oldest_message(label=n) for n, q in queues],
            "Requests": [
                self._api.metric_count(statistic="Sum", label="all"),
                self._api.metric_client_error(statistic="Sum", label="4xx"),
                self._api.metric_server_error(statistic="Sum", label="5xx"),
            ],
            "Lambda errors and bugs": [*(f.metric_errors(label=name) for name, f in functions), ours(Metric.BUGS)],
            "Lambda throttles": [function.metric_throttles(label=name) for name, function in functions],
            "Model tokens": [split(Metric.MODEL_TOKENS), ours(Metric.UNPRICED_TOKENS)],
            "Spend in US dollars, where the price is known": [ours(Metric.COST), ours(Metric.COST_CAP_REACHED)],
            "Context: tokens by section": [split(Metric.CONTEXT_TOKENS, "Average")],
            "Context: trims and limits": [
                split(Metric.CONTEXT_TRIMS),
                ours(Metric.CONTEXT_LIMIT_EXCEEDED),
                ours(Metric.TOKEN_CAP_REACHED),
            ],
        }
        return [cloudwatch.GraphWidget(title=title, left=metrics, width=8) for title, metrics in graphs.items()]

    def _metric(self, metric: Metric, statistic: str = "Sum") -> cloudwatch.Metric:
        return cloudwatch.Metric(
            namespace=NAMESPACE,
            metric_name=metric.label,
            dimensions_map={STACK_DIMENSION: self._name},
            statistic=statistic,
            period=_PERIOD,
        )

    def _split(self, metric: Metric, statistic: str = "Sum") -> cloudwatch.IMetric:
        """One line for each value of the metric's own dimension."""
        schema = f"{{{NAMESPACE},{STACK_DIMENSION},{metric.dimension}}}"
        search = f'{schema} MetricName="{metric.label}" {STACK_DIMENSION}="{self._name}"'
        return cloudwatch.SearchExpression(
            expression=f"SEARCH('{search}', '{statistic}')",
            label=f"${{PROP('Dim.{metric.dimension}')}}",
            period=_PERIOD,
        )

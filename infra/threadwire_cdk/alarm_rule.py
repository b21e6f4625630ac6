"""Brings the state changes of CloudWatch alarms to `intake`, for the `alert` triggers that watch them."""

import json
from collections.abc import Sequence
from typing import Any

from aws_cdk import Aws
from aws_cdk import aws_events as events
from aws_cdk import aws_iam as iam
from constructs import Construct

from threadwire.core.config import Config
from threadwire.core.config.trigger import Alarms
from threadwire_cdk.storage import Storage

_PATTERN_CHARACTERS = 2000  # EventBridge's quota is 2,048


def watched_alarms(config: Config) -> list[Alarms]:
    triggers = (trigger for binding in config.bindings() for trigger in binding.spec.chat.triggers)
    return [trigger.alarms for trigger in triggers if trigger.type == "alert" and trigger.source == "cloudwatch"]


def event_pattern(watched: Sequence[Alarms], own_account: str) -> dict[str, Any]:
    """It passes every watched alarm, and may pass others: `intake` matches each against the triggers again."""
    any_alarm = {"source": ["aws.cloudwatch"], "detail-type": ["CloudWatch Alarm State Change"]}
    accounts = sorted({account for alarms in watched for account in alarms.accounts or [own_account]})
    names = sorted({_with_one_star(name) for alarms in watched for name in alarms.names or ["*"]})
    of_accounts = any_alarm | {"account": accounts}
    of_names = of_accounts if "*" in names else of_accounts | {"detail": {"alarmName": [_matcher(n) for n in names]}}
    return next(p for p in (of_names, of_accounts, any_alarm) if len(json.dumps(p)) <= _PATTERN_CHARACTERS)


def _with_one_star(name: str) -> str:
    """EventBridge refuses a pattern whose wildcards it finds too complex."""
    start, *rest = name.split("*")
    return f"{start}*{rest[-1]}" if rest else name


def _matcher(name: str) -> str | dict[str, str]:
    if name.endswith("*"):
        return {"prefix": name[:-1]}
    return {"wildcard": name.replace("\\", "\\\\")} if "*" in name else name


class AlarmRule(Construct):
    def __init__(self, scope: Construct, id: str, *, watched: Sequence[Alarms], storage: Storage) -> None:
        super().__init__(scope, id)
        intake, undelivered = storage.queues["intake"], storage.undelivered_events
        # A role, and not a queue policy, so that a team's own KMS key needs no statement for EventBridge.
        self.role = iam.Role(self, "Role", assumed_by=iam.ServicePrincipal("events.amazonaws.com"))
        self.role.add_to_policy(iam.PolicyStatement(actions=["sqs:SendMessage"], resources=[intake.queue_arn]))
        target = events.CfnRule.TargetProperty(
            id="intake",
            arn=intake.queue_arn,
            role_arn=self.role.role_arn,
            sqs_parameters=events.CfnRule.SqsParametersProperty(message_group_id="cloudwatch"),
            dead_letter_config=events.CfnRule.DeadLetterConfigProperty(arn=undelivered.queue_arn),
        )
        rule = events.CfnRule(self, "Rule", event_pattern=event_pattern(watched, Aws.ACCOUNT_ID), targets=[target])
        rule.node.add_dependency(self.role)
        undelivered.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("events.amazonaws.com")],
                actions=["sqs:SendMessage"],
                resources=[undelivered.queue_arn],
                conditions={"ArnEquals": {"aws:SourceArn": rule.attr_arn}},
            )
        )


def add_rules(scope: Construct, config: Config, storage: Storage) -> list[iam.Role]:
    """The rules that the config's triggers need. Returns the roles that they send with."""
    watched = watched_alarms(config)
    return [AlarmRule(scope, "CloudWatchAlarms", watched=watched, storage=storage).role] if watched else []

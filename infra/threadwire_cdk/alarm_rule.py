"""Brings CloudWatch alarms and other AWS events to `intake`, for the `alert` triggers that watch them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from aws_cdk import Aws
from aws_cdk import aws_events as events
from aws_cdk import aws_iam as iam
from constructs import Construct

from threadwire.core.base import limits
from threadwire.core.base.assumptions import TEST_ALARM_PREFIX
from threadwire.core.config import Config
from threadwire.core.config.trigger import Alarms
from threadwire.core.triggers.sources import ALARM_EVENTS, event_pattern_of, with_account
from threadwire.core.triggers.trimming import digest
from threadwire_cdk.storage import Storage


def event_pattern(watched: Sequence[Alarms], own_account: str) -> dict[str, Any]:
    """It passes every watched alarm, and may pass others: `intake` matches each against the triggers again."""
    accounts = sorted({account for alarms in watched for account in alarms.accounts or [own_account]})
    wanted = {_with_one_star(name) for alarms in watched for name in alarms.names or ["*"]}
    names = [*sorted(wanted), f"{TEST_ALARM_PREFIX}*"]  # `threadwire selftest` fires such an alarm
    of_accounts = ALARM_EVENTS | {"account": accounts}
    of_names = of_accounts if "*" in names else of_accounts | {"detail": {"alarmName": [_matcher(n) for n in names]}}
    return next(p for p in (of_names, of_accounts, ALARM_EVENTS) if len(json.dumps(p)) <= limits.EVENT_PATTERN_CHARS)


def _with_one_star(name: str) -> str:
    """EventBridge refuses a pattern whose wildcards it finds too complex."""
    start, *rest = name.split("*")
    return f"{start}*{rest[-1]}" if rest else name


def _matcher(name: str) -> str | dict[str, str]:
    if name.endswith("*"):
        return {"prefix": name[:-1]}
    return {"wildcard": name.replace("\\", "\\\\")} if "*" in name else name


class IntakeRules(Construct):
    """A rule for each pattern, by construct id, and the role that they send with."""

    def __init__(
        self, scope: Construct, id: str, *, patterns: Mapping[str, dict[str, Any]], group: str, storage: Storage
    ) -> None:
        super().__init__(scope, id)
        intake, undelivered = storage.queues["intake"], storage.undelivered_events
        # A role, and not a queue policy, so that a team's own KMS key needs no statement for EventBridge.
        self.role = iam.Role(self, "Role", assumed_by=iam.ServicePrincipal("events.amazonaws.com"))
        self.role.add_to_policy(iam.PolicyStatement(actions=["sqs:SendMessage"], resources=[intake.queue_arn]))
        target = events.CfnRule.TargetProperty(
            id="intake",
            arn=intake.queue_arn,
            role_arn=self.role.role_arn,
            sqs_parameters=events.CfnRule.SqsParametersProperty(message_group_id=group),
            dead_letter_config=events.CfnRule.DeadLetterConfigProperty(arn=undelivered.queue_arn),
        )
        rules = [events.CfnRule(self, name, event_pattern=each, targets=[target]) for name, each in patterns.items()]
        for rule in rules:
            rule.node.add_dependency(self.role)
        # The dead-letter queue takes no role. Intake admits the same rules, since the emulator ignores a role.
        for queue in (intake, undelivered):
            queue.add_to_resource_policy(
                iam.PolicyStatement(
                    principals=[iam.ServicePrincipal("events.amazonaws.com")],
                    actions=["sqs:SendMessage"],
                    resources=[queue.queue_arn],
                    conditions={"ArnEquals": {"aws:SourceArn": [rule.attr_arn for rule in rules]}},
                )
            )


def add_rules(scope: Construct, config: Config, storage: Storage) -> list[iam.Role]:
    """The rules that the config's triggers need. Returns the roles that they send with."""
    triggers = [trigger for binding in config.bindings() for trigger in binding.spec.chat.triggers]
    added = []
    if watched := [trigger.alarms for trigger in triggers if trigger.source == "cloudwatch"]:
        patterns = {"Rule": event_pattern(watched, Aws.ACCOUNT_ID)}
        added.append(IntakeRules(scope, "CloudWatchAlarms", patterns=patterns, group="cloudwatch", storage=storage))
    if wanted := list(filter(None, map(event_pattern_of, triggers))):
        patterns = {f"Rule{digest(pattern)[:8]}": with_account(pattern, Aws.ACCOUNT_ID) for pattern in wanted}
        added.append(IntakeRules(scope, "AwsEvents", patterns=patterns, group="eventbridge", storage=storage))
    return [rules.role for rules in added]

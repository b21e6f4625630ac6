"""The rule that brings CloudWatch alarms to intake. `test_deployed.py` sends one through it."""

import json

import pytest
from aws_cdk import App, Stack
from aws_cdk.assertions import Template

from tests.infrastructure.templates import default, everything, text
from tests.support.configs import loaded
from threadwire.core.base import resources
from threadwire.core.base.assumptions import TEST_ALARM_PREFIX
from threadwire.core.config.trigger import Alarms
from threadwire_cdk.alarm_rule import add_rules, event_pattern
from threadwire_cdk.storage import Storage

OWN, OTHER = "111111111111", "222222222222"


def pattern(*watched):
    return event_pattern([Alarms.model_validate(alarms) for alarms in watched], OWN)


def rules(stack):
    return [rule for rule in stack.all("Events::Rule") if "EventPattern" in rule]


def test_there_is_a_rule_only_when_a_trigger_watches_alarms():
    assert (len(rules(default())), len(rules(everything()))) == (0, 1)


def test_the_rule_sends_to_intake_with_a_role_that_can_do_no_more_and_keeps_what_it_cannot_deliver():
    [target] = rules(everything())[0]["Targets"]
    assert (text(target["Arn"]), text(target["DeadLetterConfig"]["Arn"])) == ("IntakeQueue", "UndeliveredEvents")
    assert everything().one("IntakeQueue")["ContentBasedDeduplication"]
    actions = [statement["Action"] for statement in everything().statements(target["RoleArn"])]
    assert actions == ["sqs:SendMessage", ["kms:Decrypt", "kms:GenerateDataKey"]]


@pytest.mark.parametrize(
    ("name", "matcher"),
    [
        ("payments", "payments"),
        ("payments-*", {"prefix": "payments-"}),
        ("*-errors", {"wildcard": "*-errors"}),
        ("a*b*c*d", {"wildcard": "a*d"}),
        ("a\\b*c", {"wildcard": "a\\\\b*c"}),
    ],
)
def test_a_name_becomes_a_matcher_that_is_no_narrower(name, matcher):
    assert pattern({"names": [name]})["detail"] == {"alarmName": [matcher, {"prefix": TEST_ALARM_PREFIX}]}


def test_one_trigger_for_every_alarm_lifts_the_filter_on_names():
    assert "detail" not in pattern({"names": ["payments-*"]}, {})


def test_only_the_stacks_own_account_is_heard_unless_others_are_named():
    assert pattern({})["account"] == [OWN]
    assert pattern({}, {"accounts": [OTHER]})["account"] == [OWN, OTHER]


def test_names_that_would_not_fit_a_pattern_are_left_to_intake():
    found = pattern(*({"names": [f"service-{number}-errors"]} for number in range(200)))
    assert "detail" not in found
    assert found["account"] == [OWN]
    assert len(json.dumps(found)) <= 2048


def test_each_different_event_pattern_gets_one_rule_for_the_stacks_own_account():
    ecs = {"type": "alert", "source": "eventbridge", "preset": "ecs"}
    severe = ecs | {"preset": "guardduty", "pattern": {"detail": {"severity": [{"numeric": [">=", 7]}]}}}
    config, stack = loaded(binding={"chat": {"triggers": [ecs, ecs | {"match": {"title": "x"}}, severe]}}), Stack(App())
    [_] = add_rules(stack, config, Storage(stack, "Storage", timeouts=resources.FUNCTION_TIMEOUTS, key=None))
    found = [
        rule["Properties"]["EventPattern"]
        for rule in Template.from_stack(stack).find_resources("AWS::Events::Rule").values()
    ]
    assert [(each["source"], each["account"]) for each in found] == [
        ([source], [{"Ref": "AWS::AccountId"}]) for source in ("aws.ecs", "aws.guardduty")
    ]
    assert found[1]["detail"] == severe["pattern"]["detail"]

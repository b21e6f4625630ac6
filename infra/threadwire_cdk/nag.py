"""Tells cdk-nag why a finding is no fault, so that an app that runs it passes with Threadwire in it."""

from aws_cdk import Acknowledgment, CfnElement, Stack, Validations
from constructs import Construct


def acknowledge(scope: Construct, rule: str, reason: str) -> None:
    Validations.of(scope).acknowledge(Acknowledgment(id=f"AwsSolutions-{rule}", reason=reason))


def acknowledge_wildcard(scope: Construct, resource: str, reason: str) -> None:
    """cdk-nag names each such finding after the resource, as it prints it."""
    acknowledge(scope, f"IAM5[Resource::{resource}]", reason)


def acknowledge_objects(scope: Construct, bucket: Construct, keys: str, reason: str) -> None:
    """A wildcard over a bucket's keys."""
    resource = bucket.node.default_child
    assert isinstance(resource, CfnElement)
    acknowledge_wildcard(scope, f"<{Stack.of(bucket).get_logical_id(resource)}.Arn>/{keys}", reason)

"""The stack's settings: keyword arguments in Python, and the same names in camelCase in `cdk.json`."""

from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field

from threadwire.core.base import capacity, limits, resources
from threadwire.core.config.resource import Section
from threadwire.core.config.values import Duration, Url, between, shaped
from threadwire_cdk import outputs
from threadwire_cdk.packaging import Architecture

NEW_ACCOUNTS_MEMORY = 512  # MB. Lambda may refuse a new account any function that is larger.
_TURN_TIMEOUT_MAX = resources.FUNCTION_TIMEOUTS["turns"]
_LOG_DAYS = (1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653)


def _aws_id(pattern: str, expected: str) -> AfterValidator:
    """Also takes a CDK token, such as `key.key_arn`, whose value is known only during the deploy."""
    return shaped(rf"{pattern}|.*\$\{{Token\[.+", limits.URL_BYTES, expected)


def _log_days(days: int) -> int:
    if days not in _LOG_DAYS:
        raise ValueError(f"must be one of the periods that CloudWatch offers: {', '.join(map(str, _LOG_DAYS))}.")
    return days


def _slack_api(url: str) -> str:
    if not url.startswith(("https://", "http://127.0.0.1:", "http://localhost:")):
        raise ValueError("must be an https URL, since the bot token is sent to it.")
    return url.rstrip("/") + "/"


Megabytes = Annotated[int, Field(ge=256, le=10240)]
SubnetId = Annotated[str, _aws_id(r"subnet-[0-9a-f]+", "a subnet's id, such as subnet-0123456789abcdef0")]
GroupId = Annotated[str, _aws_id(r"sg-[0-9a-f]+", "a security group's id, such as sg-0123456789abcdef0")]
KeyArn = Annotated[str, _aws_id(r"arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:key/[\w-]+", "a key's ARN, not an alias")]
CertificateArn = Annotated[
    str, _aws_id(r"arn:aws[a-z-]*:acm:[a-z0-9-]+:\d{12}:certificate/[\w-]+", "the ARN of an ACM certificate")
]
HostName = Annotated[str, _aws_id(r"([a-z0-9-]+\.)+[a-z0-9-]+", "a lower-case host name, such as bot.example.com")]
Email = Annotated[str, shaped(r"[^@\s]+@[^@\s]+", 254, "one email address")]


class _Settings(Section):
    model_config = ConfigDict(validate_by_name=True)


class Vpc(_Settings):
    """Existing private subnets, with a route to Slack and to AWS's APIs."""

    subnet_ids: list[SubnetId] = Field(min_length=1, max_length=16)
    security_group_ids: list[GroupId] = Field(min_length=1, max_length=5)


class Domain(_Settings):
    name: HostName
    certificate_arn: CertificateArn


class Settings(_Settings):
    """`docs/guides/deployment.md` describes each."""

    memory: Megabytes = NEW_ACCOUNTS_MEMORY
    event_memory: Megabytes = NEW_ACCOUNTS_MEMORY
    turn_timeout: Annotated[Duration, between(limits.MINUTE, _TURN_TIMEOUT_MAX)] = _TURN_TIMEOUT_MAX
    concurrency: Annotated[int, Field(ge=capacity.SMALLEST_CAP, le=1000)] | None = None
    audit_retention: Annotated[Duration, between(limits.AUDIT_RETENTION_MIN, 36500 * limits.DAY)] | None = None
    log_retention_days: Annotated[int, AfterValidator(_log_days)] = 30
    kms_key_arn: KeyArn | None = None
    snap_start: bool = False
    tracing: bool = False
    domain: Domain | None = None
    vpc: Vpc | None = None
    alarm_email: Email | None = None
    architecture: Architecture = "arm64"
    discard_applied: Annotated[str, shaped(r"(v[0-9a-f]{8})?", 9, "the version that the refused deploy named")] = ""
    slack_api: Annotated[Url, AfterValidator(_slack_api)] | None = None


class AppSettings(Settings):
    """With the two that a team's own CDK app gives in its code."""

    stack: outputs.StackName = outputs.DEFAULT_STACK
    config: str = "config"

"""A Binding's triggers as they are written. `threadwire.core.triggers` puts them to work."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from threadwire.core.base import limits
from threadwire.core.base.alert_states import RESOLVED
from threadwire.core.config.resource import SecretRef, Section
from threadwire.core.config.values import BotId, Count, Duration, PositiveCount, at_most, between, shaped

MessagePreset = Literal["alertmanager", "grafana", "cloudwatch", "datadog", "pagerduty", "sentry"]
EventPreset = Literal["health", "guardduty", "codepipeline", "ecs"]
Source = Literal[
    "alertmanager",
    "grafana",
    "datadog",
    "pagerduty",
    "github",
    "sentry",
    "standard",
    "webhook",
    "cloudwatch",
    "eventbridge",
]


class TextChecks(NamedTuple):
    """The validation context while files are loaded. Each check raises `ValueError`.

    They run with the other checks of single fields, so that `threadwire check` reports all of those faults at once.
    """

    regex: Callable[[str], object]
    template: Callable[[str], object]


def _valid_regex(regex: str, info: ValidationInfo) -> str:
    if isinstance(info.context, TextChecks):
        info.context.regex(regex)
    return regex


def _valid_template(source: str, info: ValidationInfo) -> str:
    if isinstance(info.context, TextChecks):
        info.context.template(source)
    return source


_EARLIER_FIELD_NAMES = {"titleLink": "link", "attachmentText": "body"}  # Agent Kourier has used both
MessageField = Annotated[
    Literal["text", "title", "link", "body", "footer", "fallback"],
    BeforeValidator(lambda name: _EARLIER_FIELD_NAMES.get(name, name) if isinstance(name, str) else name),
]
Regex = Annotated[str, Field(min_length=1), at_most(limits.REGEX_BYTES), AfterValidator(_valid_regex)]
ValueName = Annotated[
    str,
    shaped(r"[A-Za-z_][A-Za-z0-9_]*", limits.EXTRACT_NAME_BYTES, "letters, digits and _, and not start with a digit"),
]
AlarmName = Annotated[str, shaped(r"(?!.*\*\*).+", 255, "an alarm's name, with a single * for any text")]
Pointer = Annotated[
    str, shaped(r"(/([^~/]|~[01])*)*", limits.POINTER_BYTES, "a JSON Pointer, such as /check/name, with ~0 for a ~")
]
ScheduleName = Annotated[
    str, shaped(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", limits.SCHEDULE_NAME_CHARS, "lower-case letters, digits and -")
]
Account = Annotated[str, shaped(r"[0-9]{12}", 12, "the 12 digits of an AWS account, in quotes")]
# These are named here because, in an annotation inside `Trigger`, `limits` means its own field of that name.
Cron = Annotated[str, at_most(limits.CRON_CHARS)]
TimeZone = Annotated[str, at_most(limits.NAME_CHARS)]
PromptTemplate = Annotated[str, at_most(limits.TEMPLATE_BYTES), AfterValidator(_valid_template)]


class Sender(Section):
    id: BotId

    @classmethod
    def completed(cls, written: dict[str, Any]) -> dict[str, Any]:
        if "id" in written:
            return written
        return {"id" if key == "botId" else key: value for key, value in written.items()}  # Agent Kourier's first name


class Extract(Section):
    field: MessageField
    regex: Regex


class TriggerThread(Section):
    by: Literal["key"] | None = None
    cooldown: Annotated[Duration, between(limits.COOLDOWN_MIN, limits.COOLDOWN_MAX)] = 4 * limits.HOUR
    written_max_idle: Annotated[Duration, between(2 * limits.COOLDOWN_MIN, limits.MAX_IDLE_MAX)] | None = Field(
        default=None, alias="maxIdle"
    )
    close_when: dict[ValueName, Annotated[str, at_most(limits.CLOSE_WHEN_VALUE_BYTES)]] = Field(
        default_factory=dict, max_length=limits.EXTRACTS
    )

    @property
    def max_idle(self) -> float:
        return self.written_max_idle or max(limits.DAY, 2 * self.cooldown)


class RateLimit(Section):
    max_runs: PositiveCount = 5
    per: Annotated[Duration, between(limits.RATE_WINDOW_MIN, limits.RATE_WINDOW_MAX)] = 10 * limits.MINUTE
    max_concurrent: PositiveCount = 2


class TriggerLimits(Section):
    rate_limit: RateLimit = Field(default_factory=RateLimit)
    max_runs_per_day: Count = 40  # 0 is no cap


class Alarms(Section):
    """Which CloudWatch alarms. No names means every alarm, and no accounts the stack's own."""

    names: list[AlarmName] = Field(default_factory=list, max_length=limits.ALARM_FILTERS)
    accounts: list[Account] = Field(default_factory=list, max_length=limits.ALARM_FILTERS)


class Pointers(Section):
    """Where a JSON event has the parts of an alert."""

    title: Pointer
    key: Pointer | None = None
    state: Pointer | None = None
    link: Pointer | None = None
    body: Pointer | None = None


class Trigger(Section):
    type: Literal["mention", "botMessage", "personMessage", "alert", "schedule"]
    from_: Sender | None = Field(default=None, alias="from")
    preset: Literal[MessagePreset, EventPreset] | None = None
    source: Source | None = None
    token_secret_ref: SecretRef | None = None
    signing_secret_ref: SecretRef | None = None
    fields: Pointers | None = None
    pattern: dict[str, Any] | None = None
    alarms: Alarms = Field(default_factory=Alarms)
    name: ScheduleName | None = None
    cron: Cron | None = None
    time_zone: TimeZone = "UTC"
    match: dict[MessageField, Regex] = Field(default_factory=dict)
    exclude: dict[MessageField, Regex] = Field(default_factory=dict)
    extract: dict[ValueName, Extract] = Field(default_factory=dict, max_length=limits.EXTRACTS)
    thread: TriggerThread = Field(default_factory=TriggerThread)
    prompt_template: PromptTemplate | None = None
    limits: TriggerLimits = Field(default_factory=TriggerLimits)  # a mention is never limited

    @classmethod
    def completed(cls, written: dict[str, Any]) -> dict[str, Any]:
        thread = written.get("thread", {})
        if ("preset" not in written and written.get("type") != "alert") or not isinstance(thread, dict):
            return written
        defaults = {"by": "key", "closeWhen": {"state": RESOLVED}}
        return {**written, "thread": thread | {key: thread.get(key) or value for key, value in defaults.items()}}

    @property
    def sender_kind(self) -> str:
        """The alerting system that this trigger knows how to read, if any."""
        return self.preset or self.source or ""


def _or_mention(triggers: list[Trigger]) -> list[Trigger]:
    return triggers or [Trigger.model_validate({"type": "mention"})]


Triggers = Annotated[list[Trigger], Field(max_length=limits.TRIGGERS), AfterValidator(_or_mention)]

"""What is wrong with a Binding's triggers, beyond single fields."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, get_args

from threadwire.core.base import limits
from threadwire.core.base.alert_states import RESOLVED
from threadwire.core.config import Binding
from threadwire.core.config.faults import Problem, suggestion
from threadwire.core.config.trigger import EventPreset, MessagePreset, Source, TextChecks, Trigger
from threadwire.core.config.values import duration_text
from threadwire.core.triggers.event_patterns import check_pattern
from threadwire.core.triggers.hooks import GROUP_SOURCES
from threadwire.core.triggers.regexes import check_regex, group_names, instructions
from threadwire.core.triggers.signatures import SIGNATURES
from threadwire.core.triggers.sources import event_pattern_of, hook_of, with_account
from threadwire.core.triggers.template import TemplateError, parse, render
from threadwire.core.triggers.timetable import check_cron, check_zone

TEXT_CHECKS = TextChecks(regex=check_regex, template=parse)

_BUILT_IN_VALUES = ("state", "key", "alertname")
_COMMON = {"type", "match", "exclude", "extract", "thread", "prompt_template", "limits"}
_SOURCES_OF_FIELD = {
    "token_secret_ref": (*GROUP_SOURCES, "datadog", "webhook"),
    "signing_secret_ref": tuple(SIGNATURES),
    "fields": ("webhook", "standard", "eventbridge"),
    "preset": ("eventbridge",),
    "pattern": ("eventbridge",),
    "alarms": ("cloudwatch",),
}
_FIELDS_REQUIRED = "is required. Say where the event has its title, as in {title: /check/name}."
_FIELDS = {
    "mention": {"type"},
    "botMessage": _COMMON | {"from_", "preset"},
    "personMessage": _COMMON,
    "schedule": {"type", "name", "cron", "time_zone", "prompt_template"},
    "alert": _COMMON | {"source", *_SOURCES_OF_FIELD},
}


def trigger_problems(triggers: Sequence[Trigger]) -> Iterator[Problem]:
    total = 0
    for index, trigger in enumerate(triggers):
        place = f"spec.chat.triggers.{index}"
        problems = list(_foreign_fields(trigger)) or [
            *_sender(trigger),
            *_schedule(trigger, triggers[:index]),
            *_values(trigger),
            *_template(trigger),
        ]
        yield from ((f"{place}.{field}", message) for field, message in problems)
        for field, regex in _regexes(trigger):
            before, total = total, total + instructions(regex)
            if before <= limits.BINDING_REGEX_INSTRUCTIONS < total:
                yield (
                    f"{place}.{field}",
                    f"takes this Binding's regexes to {total} instructions, over the "
                    f"{limits.BINDING_REGEX_INSTRUCTIONS} allowed. Use * or + in place of counted repeats.",
                )


def hooks(binding: Binding) -> list[tuple[str, str]]:
    """What the `webhooks` function needs to know of a Binding: each kind of sender, and the path of its secret."""
    found = (hook_of(binding, trigger) for trigger in binding.spec.chat.triggers)
    return list(dict.fromkeys(filter(None, found)))


def _regexes(trigger: Trigger) -> Iterator[tuple[str, str]]:
    yield from ((f"match.{field}", regex) for field, regex in trigger.match.items())
    yield from ((f"exclude.{field}", regex) for field, regex in trigger.exclude.items())
    yield from ((f"extract.{name}.regex", extract.regex) for name, extract in trigger.extract.items())


def _foreign_fields(trigger: Trigger) -> Iterator[tuple[str, str]]:
    foreign = trigger.model_fields_set - _FIELDS[trigger.type]
    if "preset" in foreign:
        foreign -= {"thread"}  # the preset put it there
    for name in sorted(foreign):
        yield _written(name), f"is not a field of a {trigger.type} trigger. Remove it."


def _sender(trigger: Trigger) -> Iterator[tuple[str, str]]:
    if trigger.type == "botMessage" and not trigger.from_:
        yield "from", "is required. Write {id: B0123456789}; threadwire dry-run prints each sender's id."
    presets = get_args(EventPreset if trigger.source == "eventbridge" else MessagePreset)
    if trigger.type == "alert" and not trigger.source:
        yield "source", f"is required. Write one of {', '.join(get_args(Source))}."
    elif trigger.source and (foreign := list(_foreign_to_source(trigger, trigger.source))):
        yield from foreign
    elif trigger.preset and trigger.preset not in presets:
        yield "preset", f"must be one of {', '.join(presets)}."
    elif trigger.source == "eventbridge":
        yield from _event_source(trigger)
    elif trigger.source and trigger.source != "cloudwatch":
        yield from _webhook_source(trigger, trigger.source)


def _foreign_to_source(trigger: Trigger, source: str) -> Iterator[tuple[str, str]]:
    for name, sources in _SOURCES_OF_FIELD.items():
        if name in trigger.model_fields_set and source not in sources:
            if name.endswith("secret_ref") and source in ("cloudwatch", "eventbridge"):
                yield _written(name), "this source comes through EventBridge, which needs no token. Remove it."
            else:
                yield _written(name), f"is for the source {' or '.join(sources)}. Remove it."


def _webhook_source(trigger: Trigger, source: str) -> Iterator[tuple[str, str]]:
    if trigger.token_secret_ref and trigger.signing_secret_ref:
        yield "signingSecretRef", "cannot be combined with tokenSecretRef. Keep the one that the sender uses."
    elif not (trigger.token_secret_ref or trigger.signing_secret_ref):
        if source in _SOURCES_OF_FIELD["token_secret_ref"]:
            yield "tokenSecretRef", "is required. Name the secret that holds the webhook's bearer token."
        else:
            yield "signingSecretRef", "is required. Name the secret that the sender signs with."
    if source == "webhook" and not trigger.fields:
        yield "fields", _FIELDS_REQUIRED


def _event_source(trigger: Trigger) -> Iterator[tuple[str, str]]:
    if trigger.preset and trigger.fields:
        yield "fields", "is given by the preset. Remove one of the two."
    elif not trigger.preset and trigger.pattern is None:
        yield "preset", f"is required, or else pattern and fields. Write one of {', '.join(get_args(EventPreset))}."
    elif not (trigger.preset or trigger.fields):
        yield "fields", _FIELDS_REQUIRED
    elif trigger.pattern is not None:
        yield from _refusal("pattern", _check_event_pattern, event_pattern_of(trigger) or {})


def _check_event_pattern(pattern: dict[str, Any]) -> None:
    check_pattern(pattern)
    sources = pattern.get("source")
    # Each alert makes audit events, so a pattern that took those would feed itself for ever.
    if not (isinstance(sources, list) and all(isinstance(each, str) and each != "threadwire" for each in sources)):
        raise ValueError("must list its sources by name, other than threadwire. Add source: [aws.ec2] or the like.")
    if len(json.dumps(with_account(pattern, "0" * 12), allow_nan=False)) > limits.EVENT_PATTERN_CHARS:
        raise ValueError(f"is longer than {limits.EVENT_PATTERN_CHARS} characters as JSON. Split it over two triggers.")


def _schedule(trigger: Trigger, earlier: Sequence[Trigger]) -> Iterator[tuple[str, str]]:
    if trigger.type != "schedule":
        return
    if not trigger.name:
        yield "name", "is required. Give the schedule a name, such as morning."
    elif any(other.name == trigger.name for other in earlier):
        yield "name", "is the name of an earlier schedule of this Binding. Rename one."
    if not (trigger.prompt_template or "").strip():
        yield "promptTemplate", "is required. Say what the agent should do."
    if trigger.cron is None:
        yield "cron", 'is required. Write "0 9 * * 1-5" for 09:00 on weekdays.'
    else:
        yield from _refusal("cron", check_cron, trigger.cron)
    yield from _refusal("timeZone", check_zone, trigger.time_zone)


def _refusal[T](field: str, check: Callable[[T], None], value: T) -> Iterator[tuple[str, str]]:
    try:
        check(value)
    except ValueError as error:
        yield field, str(error)


def _written(field: str) -> str:
    return Trigger.model_fields[field].alias or field


def _value_names(trigger: Trigger) -> list[str]:
    return [*trigger.extract, *(_BUILT_IN_VALUES if trigger.sender_kind or trigger.type == "alert" else ())]


def _values(trigger: Trigger) -> Iterator[tuple[str, str]]:
    names, thread = _value_names(trigger), trigger.thread
    for name, extract in trigger.extract.items():
        if name not in group_names(extract.regex):
            yield f"extract.{name}.regex", f"has no group named {name}. Put (?P<{name}>...) around the value."
    if thread.by and "key" not in names:
        yield "thread.by", "needs a value named key. Add extract.key."
    if not thread.by and thread.model_fields_set:
        yield "thread", "has no effect without a key to tell alerts apart. Add by: key."
    for name in thread.close_when:
        if name not in names:
            yield f"thread.closeWhen.{name}", f"is not extracted.{suggestion(name, names) or f' Add extract.{name}.'}"
    closes_by_state = thread.close_when.get("state", RESOLVED) != RESOLVED and "state" not in trigger.extract
    if closes_by_state and trigger.fields and trigger.fields.state is None:
        yield "fields.state", "is needed by thread.closeWhen. Say where the event has its state."
    if thread.max_idle < 2 * thread.cooldown:
        yield "thread.maxIdle", f"must be at least twice the cooldown. Write {duration_text(2 * thread.cooldown)}."


def _template(trigger: Trigger) -> Iterator[tuple[str, str]]:
    template, names = parse(trigger.prompt_template or ""), _value_names(trigger)
    for read in sorted(template.reads):
        name = read.removeprefix("Fields.")
        if name != read and name not in names:
            fix = suggestion(name, names) or " Add it to extract."
            yield "promptTemplate", f"reads .{read[:80]}, which is not extracted.{fix}"
    try:
        render(template, dict.fromkeys(template.reads, b"x" * limits.TEMPLATE_CHECK_VALUE_BYTES))
    except TemplateError as error:
        yield "promptTemplate", str(error)

"""What is wrong with a Binding's triggers, beyond single fields."""

from collections.abc import Iterator, Sequence

from threadwire.core.base import limits
from threadwire.core.config import Binding
from threadwire.core.config.faults import Problem, suggestion
from threadwire.core.config.trigger import TextChecks, Trigger
from threadwire.core.config.values import duration_text
from threadwire.core.triggers.patterns import check_regex, group_names, instructions
from threadwire.core.triggers.sources import hook_of
from threadwire.core.triggers.template import TemplateError, parse, render

TEXT_CHECKS = TextChecks(regex=check_regex, template=parse)

_BUILT_IN_VALUES = ("state", "key", "alertname")
_COMMON = {"type", "match", "exclude", "extract", "thread", "prompt_template", "limits"}
_FIELDS = {
    "mention": {"type"},
    "botMessage": _COMMON | {"from_", "preset"},
    "personMessage": _COMMON,
    "alert": _COMMON | {"source", "token_secret_ref", "alarms"},
}


def trigger_problems(triggers: Sequence[Trigger]) -> Iterator[Problem]:
    total = 0
    for index, trigger in enumerate(triggers):
        place = f"spec.chat.triggers.{index}"
        problems = list(_foreign_fields(trigger)) or [*_sender(trigger), *_values(trigger), *_template(trigger)]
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
        yield Trigger.model_fields[name].alias or name, f"is not a field of a {trigger.type} trigger. Remove it."


def _sender(trigger: Trigger) -> Iterator[tuple[str, str]]:
    if trigger.type == "botMessage" and not trigger.from_:
        yield "from", "is required. Write {id: B0123456789}; threadwire dry-run prints each sender's id."
    if trigger.type != "alert":
        return
    if not trigger.source:
        yield "source", "is required. Write alertmanager, grafana or cloudwatch."
    elif trigger.source == "cloudwatch":
        if trigger.token_secret_ref:
            yield "tokenSecretRef", "alarms come through EventBridge, which needs no token. Remove it."
    elif not trigger.token_secret_ref:
        yield "tokenSecretRef", "is required. Name the secret that holds the webhook's bearer token."
    elif "alarms" in trigger.model_fields_set:
        yield "alarms", "is for the source cloudwatch. Use match and exclude to choose among webhooks."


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

"""An investigation's first message: our instruction, then the alert as data."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.redact import redact
from threadwire.core.base.text import cut
from threadwire.core.base.untrusted import untrusted_block
from threadwire.core.config import Trigger
from threadwire.core.slack.reading import Fields, shown_fields
from threadwire.core.triggers.posts import roughly
from threadwire.core.triggers.template import TemplateError, Withheld, parse, render

_REPORT = (
    "Use read-only tools, and change nothing. Report the likely cause, the evidence that you checked, "
    "and what the person on call should do next."
)
_ALERT_TEMPLATE = (
    "An alert is firing{{ with .Fields.alertname }}: {{ . }}{{ end }}. "
    f"Investigate it; its message from {{{{ .Source }}}} follows. {_REPORT}"
)
_BOT_INSTRUCTION = f"A bot posted the message that follows. Investigate what it reports. {_REPORT}"
_PERSON_INSTRUCTION = "A person posted the message that follows in a channel that you serve. Help them with it."
_MENTION_INSTRUCTION = (
    "A bot, not a person, mentioned you in the message that follows. Answer what it asks or look into what it "
    "reports. Use read-only tools, and change nothing."
)
_SAFE = re.compile(rf"[A-Za-z0-9_.:-]{{0,{limits.TEMPLATE_VALUE_BYTES}}}")
_SAFE_KEY = re.compile(rf"[A-Za-z0-9_.:/-]{{0,{limits.TEMPLATE_VALUE_BYTES}}}")
_WITHHELD_UNITS = 200


class Prompt(NamedTuple):
    text: str
    template_failed: bool  # so the built-in instruction stands in for it
    safe_values: dict[str, str]  # those that may stand in an instruction


def first_prompt(trigger: Trigger, values: Mapping[str, str], fields: Fields, channel: str, ts: str) -> Prompt:
    built_in = _ALERT_TEMPLATE if trigger.sender_kind else _BOT_INSTRUCTION if trigger.from_ else _PERSON_INSTRUCTION
    view = _template_view(trigger, values, channel, ts)
    try:
        instruction, failed = render(parse(trigger.prompt_template or built_in), view), False
    except TemplateError:
        instruction, failed = render(parse(built_in), view), True
    # Redacted before it is cut, since half a secret is not recognised.
    withheld = [
        (f"value {name}", cut(redact(value), _WITHHELD_UNITS))
        for name, value in values.items()
        if _pointer(name) in instruction
    ]
    block = _block("message" if trigger.type == "personMessage" else "alert", [*withheld, *shown_fields(fields)])
    safe = {name: value for name, value in values.items() if not isinstance(view[f"Fields.{name}"], Withheld)}
    return Prompt(f"{cut(instruction.strip(), limits.INSTRUCTION_UNITS)}\n\n{block}", failed, safe)


def schedule_prompt(trigger: Trigger, channel: str, ts: str, when: str, *, is_late: bool) -> Prompt:
    """It holds nothing from outside, so it has no untrusted block."""
    written = trigger.prompt_template or ""
    try:
        instruction = render(parse(written), _template_view(trigger, {"key": trigger.name or ""}, channel, ts))
        failed = False
    except TemplateError:
        instruction, failed = written, True
    about = f'This is the run of the schedule "{trigger.name}" for {when}.{" It started late." if is_late else ""}'
    return Prompt(f"{instruction.strip()}\n\n{about}", failed, {})


def follow_up_prompt(words: str, waited: float, *, is_agents: bool, is_early: bool) -> str:
    """An agent's note may repeat what it read somewhere, so it comes back as data."""
    ago = roughly(waited)
    if is_agents:
        note = _block("your note for this follow-up", [("note", words)])
        return f"This is the follow-up that you set {ago} ago. Make the check that your note describes.\n\n{note}"
    if is_early:
        return f"[They wrote this {ago} ago. It is to be answered now, whatever time it names.]\n{words}"
    return f"[A follow-up: they wrote this {ago} ago, to be asked now.]\n{words}"


def mention_prompt(fields: Fields) -> str:
    return f"{_MENTION_INSTRUCTION}\n\n{_block('message from a bot', shown_fields(fields))}"


def _template_view(trigger: Trigger, values: Mapping[str, str], channel: str, ts: str) -> dict[str, bytes]:
    return {f"Fields.{name}": _guarded(name, value, _SAFE) for name, value in values.items()} | {
        "State": _guarded("state", values.get("state", ""), _SAFE),
        "Key": _guarded("key", values.get("key", ""), _SAFE_KEY),
        "Channel": channel.encode(),
        "Source": trigger.sender_kind.encode(),
        "Link": f"https://slack.com/archives/{channel}/p{ts.replace('.', '')}".encode(),
    }


def _block(label: str, entries: list[tuple[str, str]]) -> str:
    sizes = {"entry_units": limits.UNTRUSTED_FIELD_UNITS, "block_units": limits.UNTRUSTED_BLOCK_UNITS}
    return untrusted_block(label, entries, keep="first", **sizes)


def _guarded(name: str, value: str, safe: re.Pattern[str]) -> bytes:
    text = value.encode(errors="replace")
    return text if safe.fullmatch(value) and redact(value) == value else Withheld(text, _pointer(name).encode())


def _pointer(name: str) -> str:
    return f'(see "value {name}" in the untrusted data below)'

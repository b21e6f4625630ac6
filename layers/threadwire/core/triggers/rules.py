"""Whether a trigger takes a message, and the values that it finds there."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from threadwire.core.config import Trigger
from threadwire.core.slack.reading import Fields
from threadwire.core.triggers.patterns import Subject
from threadwire.core.triggers.presets import PRESETS, Place

# Wherever it moves in the list, a trigger keeps its threads while its subject stays the same, and its counts while its
# filters do too. People tune the filters while alerts are open, and those must still resolve.
_SUBJECT = {"type", "from_", "preset", "source", "token_secret_ref", "match", "extract"}
_FILTERS = {"alarms", "exclude"}


class Miss(NamedTuple):
    """The first regular expression that turned a message down."""

    position: int  # of the trigger
    entry: str  # as in `match.title`
    regex: str


class Match(NamedTuple):
    position: int
    trigger: Trigger
    values: Mapping[str, str]

    @property
    def fires(self) -> bool:
        return not closes(self.trigger, self.values)

    @property
    def key(self) -> str:
        """Empty for a message that shares its thread with no other."""
        return self.values.get("key", "") if self.trigger.thread.by else ""

    @property
    def name(self) -> str:
        return self.values.get("alertname") or self.values.get("key", "")


def trigger_id(trigger: Trigger) -> str:
    return short_hash(trigger.model_dump_json(include=_SUBJECT | _FILTERS, exclude_defaults=True))


def subject_id(trigger: Trigger) -> str:
    """The same for triggers in which one key means one alert."""
    return short_hash(trigger.model_dump_json(include=_SUBJECT, exclude_defaults=True))


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def closes(trigger: Trigger, values: Mapping[str, str]) -> bool:
    close_when = trigger.thread.close_when
    return bool(close_when) and all(values.get(name) == value for name, value in close_when.items())


def for_bot(triggers: Sequence[Trigger], bot_id: str) -> list[tuple[int, Trigger]]:
    return [(index, trigger) for index, trigger in enumerate(triggers) if trigger.from_ and trigger.from_.id == bot_id]


def for_person(triggers: Sequence[Trigger], mentions_us: bool) -> list[tuple[int, Trigger]]:
    """A mention gets no further than the mention trigger."""
    reached = takewhile(lambda trigger: not (mentions_us and trigger.type == "mention"), triggers)
    return [(index, trigger) for index, trigger in enumerate(reached) if trigger.type == "personMessage"]


def first_match(
    triggers: Iterable[tuple[int, Trigger]], fields: Fields, given: Mapping[str, str] | None = None
) -> Match | list[Miss]:
    """`given` are the values of an alert that did not come through Slack."""
    subject, misses = Subject(fields), []
    for index, trigger in triggers:
        result = _try(index, trigger, subject, given or {})
        if isinstance(result, Match):
            return result
        misses.append(result)
    return misses


def reply_fires(trigger: Trigger, fields: Fields) -> bool | None:
    """Whether a reply under an alert says that it fires, or that it is over. None if it says neither."""
    subject = Subject(fields)
    values = {
        name: value
        for name, extract in trigger.extract.items()
        if name in trigger.thread.close_when and (value := subject.value(extract.field, extract.regex, name))
    }
    if trigger.preset and "state" not in values:
        preset = PRESETS[trigger.preset]
        if state := _found(preset.reply_state or preset.extracts["state"], subject):
            values["state"] = state
    return not closes(trigger, values) if values else None


def _try(index: int, trigger: Trigger, subject: Subject, given: Mapping[str, str]) -> Match | Miss:
    for part, entries, wanted in (("match", trigger.match, True), ("exclude", trigger.exclude, False)):
        for field, regex in entries.items():
            if subject.has(field, regex) != wanted:
                return Miss(index, f"{part}.{field}", regex)
    values = dict(given)
    for name, extract in trigger.extract.items():
        if (value := subject.value(extract.field, extract.regex, name)) is None:
            return Miss(index, f"extract.{name}", extract.regex)
        values[name] = value
    for name, places in PRESETS[trigger.preset].extracts.items() if trigger.preset else ():
        if name not in values:
            if (value := _found(places, subject)) is None:
                return Miss(index, f"extract.{name} of the preset", places[0].regex)
            values[name] = value
    return Match(index, trigger, values)


def _found(places: Iterable[Place], subject: Subject) -> str | None:
    for field, regex, means in places:
        if (value := subject.value(field, regex)) is not None:
            return value if means is None else means
    return None

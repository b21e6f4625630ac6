"""Whether a trigger takes a message, and the values that it finds there."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from threadwire.core.config import Trigger
from threadwire.core.slack.reading import Fields
from threadwire.core.triggers.presets import PRESETS, Search
from threadwire.core.triggers.regexes import SearchedFields

# A trigger is identified by its fields, not by its position in the list. Its threads depend only on the fields that
# say what a key means, so that open alerts still resolve after someone tunes a filter. Its counts depend on both sets.
_SUBJECT = {"type", "from_", "preset", "source", "token_secret_ref", "match", "extract", "signing_secret_ref", "fields"}
_FILTERS = {"alarms", "pattern", "exclude"}


class Miss(NamedTuple):
    """The first regular expression that turned a message down."""

    position: int  # of the trigger
    entry: str  # as in `match.title`
    regex: str


class Match(NamedTuple):
    position: int
    trigger: Trigger
    values: Mapping[str, str]
    given_series: str = ""  # see `Alert.series`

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

    @property
    def series(self) -> str:
        """What stays the same from one firing of the alert to the next."""
        preset = PRESETS.get(self.trigger.preset or "")
        by_sender = self.given_series or (self.name if preset and preset.has_a_key_for_each_firing else "")
        return ("" if "key" in self.trigger.extract else by_sender) or self.values.get("key") or self.name


def trigger_id(trigger: Trigger) -> str:
    return short_hash(trigger.model_dump_json(include=_SUBJECT | _FILTERS, exclude_defaults=True))


def subject_id(trigger: Trigger) -> str:
    """The same for triggers in which one key means one alert."""
    return short_hash(trigger.model_dump_json(include=_SUBJECT, exclude_defaults=True))


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def closes(trigger: Trigger, values: Mapping[str, str]) -> bool:
    close_when = trigger.thread.close_when
    if trigger.fields:  # senders differ on whether it is "resolved" or "RESOLVED"
        values = {name: value.upper() for name, value in values.items()}
        close_when = {name: value.upper() for name, value in close_when.items()}
    return bool(close_when) and all(values.get(name) == value for name, value in close_when.items())


def for_bot(triggers: Sequence[Trigger], bot_id: str) -> list[tuple[int, Trigger]]:
    return [(index, trigger) for index, trigger in enumerate(triggers) if trigger.from_ and trigger.from_.id == bot_id]


def for_person(triggers: Sequence[Trigger], mentions_us: bool) -> list[tuple[int, Trigger]]:
    """For a mention, only those that are listed before the mention trigger."""
    reached = takewhile(lambda trigger: not (mentions_us and trigger.type == "mention"), triggers)
    return [(index, trigger) for index, trigger in enumerate(reached) if trigger.type == "personMessage"]


def first_match(
    triggers: Iterable[tuple[int, Trigger]], fields: Fields, given: Mapping[str, str] | None = None
) -> Match | list[Miss]:
    """`given` are the values of an alert that did not come through Slack."""
    searched, misses = SearchedFields(fields), []
    for index, trigger in triggers:
        result = _try(index, trigger, searched, given or {})
        if isinstance(result, Match):
            return result
        misses.append(result)
    return misses


def reply_fires(trigger: Trigger, fields: Fields) -> bool | None:
    """Whether a reply under an alert says that it fires, or that it is over. None if it says neither."""
    searched = SearchedFields(fields)
    values = {
        name: value
        for name, extract in trigger.extract.items()
        if name in trigger.thread.close_when and (value := searched.value(extract.field, extract.regex, name))
    }
    if trigger.preset and "state" not in values:
        preset = PRESETS[trigger.preset]
        if state := _found(preset.reply_state or preset.extracts["state"], searched):
            values["state"] = state
    return not closes(trigger, values) if values else None


def firing_count(trigger: Trigger, fields: Fields) -> int:
    """How many instances a post says are firing, or 0 if its sender does not count them."""
    searches = PRESETS[trigger.preset].firing_count if trigger.preset else ()
    return int(_found(searches, SearchedFields(fields)) or 0)


def _try(index: int, trigger: Trigger, searched: SearchedFields, given: Mapping[str, str]) -> Match | Miss:
    for part, entries, wanted in (("match", trigger.match, True), ("exclude", trigger.exclude, False)):
        for field, regex in entries.items():
            if searched.has(field, regex) != wanted:
                return Miss(index, f"{part}.{field}", regex)
    values = dict(given)
    for name, extract in trigger.extract.items():
        if (value := searched.value(extract.field, extract.regex, name)) is None:
            return Miss(index, f"extract.{name}", extract.regex)
        values[name] = value
    preset = PRESETS.get(trigger.preset or "")
    for name, searches in preset.extracts.items() if preset else ():
        if name not in values:
            if (value := _found(searches, searched)) is None:
                return Miss(index, f"extract.{name} of the preset", searches[0].regex)
            values[name] = value
    return Match(index, trigger, values)


def _found(searches: Iterable[Search], searched: SearchedFields) -> str | None:
    for field, regex, means in searches:
        if (value := searched.value(field, regex)) is not None:
            return value if means is None else means
    return None

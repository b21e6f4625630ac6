"""Reading an alert out of any JSON, by JSON Pointers. The `webhooks` function imports this, so it avoids pydantic."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from threadwire.core.base.alert_states import FIRING, RESOLVED
from threadwire.core.triggers import trimming
from threadwire.core.triggers.alerts import Alert

# Literal text, and tuples of pointers of which the first that finds a value is used.
Text = Sequence[str | tuple[str, ...]]


class Layout(NamedTuple):
    """Where one kind of event has the parts of an alert."""

    title: Text
    key: Text = ()  # the title, if there is none
    state: Text = ()
    fires: Collection[str] | None = None  # states; None takes any, and leaves its meaning to `closeWhen`
    resolves: Collection[str] = ()
    only_if: Mapping[str, str] = {}  # pointers, and the value that each must have
    link: Text = ()
    details: Mapping[str, Text] = {}  # the body's lines, by label
    body: str | None = None  # or else a pointer to all of the body
    time: Text = ()
    identity: Text = ()  # what makes it one event, if copies of it can differ
    series: Text = ()  # where each firing has a new key: what, beside the title, makes it the same alert again
    title_prefix: str = ""  # a regex for what to drop from the title


def text(template: str) -> Text:
    """As in `"{/name} on {/branch|/ref}"`."""
    return [tuple(part.split("|")) if n % 2 else part for n, part in enumerate(re.split(r"[{}]", template))]


def layout_of(pointers: Mapping[str, str]) -> Layout:
    """For the `fields` of a trigger."""
    parts = {name: [(pointers[name],)] if name in pointers else [] for name in ("title", "key", "state", "link")}
    return Layout(parts["title"], parts["key"], parts["state"], link=parts["link"], body=pointers.get("body", ""))


def read_alert(layouts: Sequence[Layout], payload: object, *, event_id: str = "", may_recur: bool) -> Alert | None:
    """By the first layout that fits. None for an event that is no alert."""
    for layout in layouts:
        name, state = _filled(layout.title, payload), _filled(layout.state, payload)
        is_known = layout.fires is None or state in layout.fires or state in layout.resolves
        if name and is_known and all(_scalar(at(payload, where)) == value for where, value in layout.only_if.items()):
            fires, key = state not in layout.resolves, _filled(layout.key, payload) or name
            name = trimming.name(re.sub(layout.title_prefix, "", name) if layout.title_prefix else name)
            return Alert(
                fires=fires,
                key=key if trimming.name(key) == key else trimming.digest(key),  # trimming could make two keys equal
                name=name,
                title=f"[{FIRING if fires else RESOLVED}] {name}",
                link=trimming.url(_filled(layout.link, payload)),
                body=trimming.body(_body_lines(layout, payload)),
                digest=trimming.digest([key, _filled(layout.identity, payload) or event_id or payload]),
                may_recur=may_recur,
                members=[],
                at=_time(_filled(layout.time, payload)),
                state=trimming.name(state) if layout.fires is None else "",
                series=trimming.digest([name, _filled(layout.series, payload)]) if layout.series else "",
            )
    return None


def at(value: object, pointer: str) -> object:
    """What a JSON Pointer (RFC 6901) points to, or None."""
    for token in pointer.split("/")[1:]:
        if isinstance(value, dict):
            value = value.get(token.replace("~1", "/").replace("~0", "~"))
        elif isinstance(value, list) and re.fullmatch(r"0|[1-9][0-9]*", token) and int(token) < len(value):
            value = value[int(token)]
        else:
            return None
    return value


def _filled(parts: Text, payload: object) -> str:
    """Empty if none of its pointers finds anything."""
    found = {
        part: next(filter(None, (_scalar(at(payload, pointer)) for pointer in part)), "")
        for part in parts
        if isinstance(part, tuple)
    }
    if found and not any(found.values()):
        return ""
    return "".join(found[part] if isinstance(part, tuple) else part for part in parts).strip()


def _scalar(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _body_lines(layout: Layout, payload: object) -> Iterator[str]:
    if layout.body is not None:
        yield from _flattened(at(payload, layout.body), "")
    for label, parts in layout.details.items():
        if value := _filled(parts, payload):
            yield f"{label}: {value}"


def _flattened(value: object, path: str) -> Iterator[str]:
    """A line for each value, with its name before it, which is how a secret is recognised."""
    if isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(inner, f"{path}.{name}" if path else str(name))
    elif shown := _scalar(value):
        yield f"{path}: {shown}" if path else shown


def _time(written: str) -> float | None:
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

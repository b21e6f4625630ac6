"""EventBridge's event patterns. A rule does not say that it sent an event, so intake matches each trigger's again."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SUPPORTED = "Use values, or prefix, suffix, equals-ignore-case, anything-but, numeric or exists."
_ABSENT = object()


def check_pattern(pattern: Mapping[str, Any]) -> None:
    """Raises `ValueError` for what EventBridge would refuse, or `matches` does not know."""
    if not pattern:
        raise ValueError("has an empty mapping. Give it a field, or remove it.")
    for name, wanted in pattern.items():
        if not isinstance(name, str) or name == "$or":
            raise ValueError("must name the event's fields, in text. In place of $or, write one trigger for each.")
        if isinstance(wanted, dict):
            check_pattern(wanted)
        elif not (isinstance(wanted, list) and wanted):
            raise ValueError(f"needs a list of values for {name}. Put [ ] around them.")
        elif not all(map(_is_supported, wanted)):
            raise ValueError(f"has a condition on {name} that is not supported. {_SUPPORTED}")


def matches(pattern: Mapping[str, Any], event: object) -> bool:
    if isinstance(event, list):
        return any(matches(pattern, each) for each in event or [None])
    fields = event if isinstance(event, dict) else {}
    for name, wanted in pattern.items():
        value = fields.get(name, _ABSENT)
        if isinstance(wanted, dict):
            if not matches(wanted, value):
                return False
        elif not any(_meets(condition, leaf) for condition in wanted for leaf in _leaves(value)):
            return False
    return True


def _leaves(value: object) -> list[object]:
    found = [each for each in (value if isinstance(value, list) else [value]) if not isinstance(each, dict | list)]
    return found or [_ABSENT]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_supported(condition: object) -> bool:
    if not isinstance(condition, dict):
        return condition is None or isinstance(condition, str | int | float)
    match list(condition.items()):
        case [("prefix" | "suffix" | "equals-ignore-case", str())] | [("exists", bool())]:
            return True
        case [("anything-but", {"prefix": str()} | {"suffix": str()} as inner)]:
            return len(inner) == 1
        case [("anything-but", excluded)]:
            values = excluded if isinstance(excluded, list) else [excluded]
            return bool(values) and (all(isinstance(each, str) for each in values) or all(map(_is_number, values)))
        case [("numeric", [str(sign), number])]:
            return sign in _COMPARISONS and _is_number(number)
        case [("numeric", [">" | ">=", low, "<" | "<=", high])]:
            return _is_number(low) and _is_number(high) and low < high
    return False


def _meets(condition: Any, value: Any) -> bool:
    if not isinstance(condition, dict):
        return bool(condition == value) and isinstance(condition, bool) == isinstance(value, bool)
    [(kind, wanted)] = condition.items()
    match kind:
        case "exists":
            return bool(wanted == (value is not _ABSENT))
        case "anything-but":
            excluded = wanted if isinstance(wanted, list) else [wanted]
            return value is not _ABSENT and not any(_meets(each, value) for each in excluded)
        case "numeric":
            bounds = zip(wanted[::2], wanted[1::2], strict=True)
            return _is_number(value) and all(_COMPARISONS[sign](value, bound) for sign, bound in bounds)
        case "prefix":
            return isinstance(value, str) and value.startswith(wanted)
        case "suffix":
            return isinstance(value, str) and value.endswith(wanted)
    return isinstance(value, str) and value.lower() == wanted.lower()

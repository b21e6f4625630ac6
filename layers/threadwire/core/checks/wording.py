"""Pydantic's errors, said as what to change. No message repeats a value, since any value may be a secret."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from threadwire.core.config.faults import FieldPath, Problem, suggestion

_MAPPING = "must be a mapping. Write its fields as key: value, indented under it or inside {{ }}."
_WHOLE_NUMBER = "must be a whole number."
_SWITCH = "must be true or false."
_MESSAGES = {
    "missing": "is required. Add it.",
    "model_type": _MAPPING,
    "dict_type": _MAPPING,
    "list_type": "must be a list. Start each entry with a dash, or write [one, two].",
    "bool_type": _SWITCH,
    "bool_parsing": _SWITCH,
    "int_type": _WHOLE_NUMBER,
    "int_parsing": _WHOLE_NUMBER,
    "int_from_float": _WHOLE_NUMBER,
    "greater_than_equal": "must be at least {ge}.",
    "less_than_equal": "must be at most {le}.",
    "string_too_short": "is empty. Give it a value, or remove it.",
    "string_too_long": "is longer than {max_length} characters. Shorten it.",
    "too_long": "has too many entries. Keep at most {max_length}.",
    "value_error": "{error}",
}
_SET_BY_KUBERNETES = {
    "creationTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "managedFields",
    "ownerReferences",
    "resourceVersion",
    "uid",
}


def problems_in(error: ValidationError, model: type[BaseModel]) -> Iterator[Problem]:
    for details in error.errors(include_url=False):
        path = tuple(part for part in details["loc"] if part != "[key]")
        yield path, _message(details, path, model)


def _message(details: ErrorDetails, path: FieldPath, model: type[BaseModel]) -> str:
    value, context = details["input"], details.get("ctx", {})
    match details["type"]:
        case "extra_forbidden":
            return _unknown_key(path, model)
        case "literal_error":
            choices = re.findall(r"'([^']*)'", context["expected"])
            near = suggestion(value, choices) if isinstance(value, str) else ""
            return f"must be {'one of ' if choices[1:] else ''}{', '.join(choices)}.{near}"
        case "string_type" if value is None:
            return "is empty. Give it a value, in quotes if it starts with #."
        case "string_type":
            read_as = {bool: "true or false", list: "a list", dict: "a mapping"}.get(type(value), "a number")
            return f"must be text, but YAML reads it as {read_as}. Put it in quotes."
        case known if known in _MESSAGES:
            return _MESSAGES[known].format(**context)
    return f"{details['msg']}."


def _unknown_key(path: FieldPath, model: type[BaseModel]) -> str:
    key = str(path[-1])
    if path[:-1] == ("metadata",) and key in _SET_BY_KUBERNETES:
        return "has a meaning only in Kubernetes. Remove it."
    keys = list(_fields(_section_at(model, path[:-1])))
    return f"is not a field here.{suggestion(key, keys) or ' Check its indentation. The fields are ' + ', '.join(keys)}"


def _fields(section: type[BaseModel] | None) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in section.model_fields.items()} if section else {}


def _section_at(model: type[BaseModel], path: FieldPath) -> type[BaseModel] | None:
    section: type[BaseModel] | None = model
    for part in path:
        # Any other part is a place in a list or a key of a free mapping, and the section is already that of its entry.
        if isinstance(part, str) and part in (fields := _fields(section)):
            section = _section_in(fields[part]) or section
    return section


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if arguments := get_args(annotation):
        return next(filter(None, map(_section_in, arguments)), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None

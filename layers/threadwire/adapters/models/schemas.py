"""Rewrites a tool's JSON Schema into the part of the language that every provider takes.

One refused schema fails the whole request. What is taken out here is said in words instead, and the model's arguments
are still checked against the tool's own schema before it runs.
"""

import json
import re
from typing import Any
from urllib.parse import unquote

from threadwire.core.base import limits
from threadwire.core.base.ports import Json

_CHOICES = ("anyOf", "oneOf")
_REFUSED_AT_ROOT = {*_CHOICES, "allOf", "not", "enum", "const", "if", "then", "else"}
_DROPPED = {"$schema", "$id", "$ref", "$defs", "definitions", "$anchor", "$comment", "additionalItems"}
_HOLDS_SCHEMAS = {*_CHOICES, "allOf", "prefixItems", "items", "not", "if", "then", "else", "contains"} | {
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
}
_HOLDS_NAMED_SCHEMAS = {"properties", "patternProperties", "dependentSchemas"}
# Unicode classes, lookarounds, named groups and back-references: OpenAI, or the grammars of local servers, refuse them.
_UNPORTABLE = re.compile(r"\\[pPk1-9]|\\u\{|\(\?[^:]")


def portable(schema: Json) -> tuple[Json, str]:
    """The schema, and a sentence for the tool's description if its root offered a choice of arguments."""
    root = _Rewriter(schema).rewrite(schema, ("#",))
    merged = _flattened(root)
    choices = [_flattened(each).get("required", []) for key in _CHOICES for each in _branches(root, key)]
    ways = dict.fromkeys(" and ".join(names) for names in choices)
    return merged, f"Give {', or '.join(ways)}." if len(ways) > 1 and all(ways) else ""


class _Rewriter:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._nodes = 0

    def rewrite(self, schema: Any, inside: tuple[str, ...]) -> Any:
        """`inside` holds the references that are being written out, so that a recursive one ends."""
        self._nodes += 1
        if isinstance(schema, list):
            return [self.rewrite(each, inside) for each in schema]
        if not isinstance(schema, dict):
            return schema
        result = self._referred(schema.get("$ref"), inside)
        for key, value in schema.items():
            if key in _HOLDS_NAMED_SCHEMAS and isinstance(value, dict):
                named = {name: self.rewrite(each, inside) for name, each in value.items()}
                result[key] = {name: {} if each is True else each for name, each in named.items() if each is not False}
            elif key not in _DROPPED:
                result[key] = self.rewrite(value, inside) if key in _HOLDS_SCHEMAS else value
        _modernize(result)
        _move_pattern_to_description(result)
        return result

    def _referred(self, reference: object, inside: tuple[str, ...]) -> Json:
        if not isinstance(reference, str) or self._nodes > limits.TOOL_SCHEMA_NODES:
            return {}
        target: Any = self._root
        try:
            for step in reference.split("/")[1:]:
                name = unquote(step).replace("~1", "/").replace("~0", "~")
                target = target[int(name) if isinstance(target, list) else name]
        except LookupError, TypeError, ValueError:
            return {}
        if not isinstance(target, dict) or reference.partition("/")[0] != "#":
            return {}
        if reference in inside:
            return {"type": "object"} if target.get("type") == "object" else {}
        return dict(self.rewrite(target, (*inside, reference)))


def _modernize(schema: Json) -> None:
    """Anthropic takes only draft 2020-12, and OpenAI no array without `items`."""
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
    kinds = schema.get("type")
    if "array" in (kinds if isinstance(kinds, list) else [kinds]) and not isinstance(schema.get("items"), dict):
        schema["items"] = {}
    if not isinstance(schema.get("required", []), list):
        del schema["required"]
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)


def _move_pattern_to_description(schema: Json) -> None:
    pattern = schema.get("pattern")
    # llama.cpp takes a pattern only if it is anchored at both ends.
    if isinstance(pattern, str) and (_UNPORTABLE.search(pattern) or pattern[:1] + pattern[-1:] != "^$"):
        schema["description"] = f"{schema.get('description') or ''} Must match {schema.pop('pattern')}".strip()
    if any(map(_UNPORTABLE.search, schema.get("patternProperties") or ())):
        del schema["patternProperties"]
        schema.pop("additionalProperties", None)


def _branches(schema: Json, key: str) -> list[Json]:
    return [each for each in schema.get(key) or () if isinstance(each, dict)]


def _flattened(schema: Json) -> Json:
    """One object with the properties of every branch. It requires only what all the choices do."""
    forms: dict[str, list[Json]] = {name: [each] for name, each in (schema.get("properties") or {}).items()}
    own, required = set(forms), list(schema.get("required", ()))
    for key in ("allOf", *_CHOICES):
        branches = [_flattened(each) for each in _branches(schema, key)]
        for branch in branches:
            for name, each in branch["properties"].items():
                if name not in own:
                    forms.setdefault(name, []).append(each)
            needed = branch.get("required", ())
            required += [n for n in needed if key == "allOf" or all(n in each.get("required", ()) for each in branches)]
    result = {key: value for key, value in schema.items() if key not in _REFUSED_AT_ROOT}
    result |= {"type": "object", "properties": {name: _any_of(each) for name, each in forms.items()}}
    return result | {"required": list(dict.fromkeys(required))} if required else result


def _any_of(forms: list[Json]) -> Json:
    distinct = list({json.dumps(form, sort_keys=True): form for form in forms}.values())
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}

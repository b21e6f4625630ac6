"""A tool's input schema: whether it is one, and checking arguments against it.

`jsonschema` is slow to import, so it loads only when a config has a Tool.
"""

import json
import re
from typing import Any

lazy from jsonschema import Draft202012Validator, SchemaError
lazy from jsonschema.exceptions import best_match
lazy from jsonschema.validators import validator_for
lazy from referencing import Registry
lazy from referencing.exceptions import Unresolvable

from threadwire.core.base.ports import Json


def schema_fault(schema: Json) -> str:
    """What is wrong with a tool's input schema; "" if nothing is."""
    if schema.get("type") != "object":
        return "must be a JSON Schema with type: object."
    try:
        _validator_class(schema).check_schema(schema)
    except SchemaError as error:
        return f"is not a JSON Schema: correct {error.json_path.removeprefix('$.')}."
    except RecursionError:
        return "is nested too deeply."
    if re.search(r'(?<!\\)"\$ref": "(?!#)', json.dumps(schema)):
        return "refers to another document. Copy that into $defs."
    return ""


def mismatch(arguments: Json, schema: Json) -> str:
    """How the arguments break the schema; "" if they do not."""
    try:
        # With no registry of its own, the validator would fetch any URL that a schema refers to.
        error = best_match(_validator_class(schema)(schema, registry=Registry()).iter_errors(arguments))
    except Unresolvable, RecursionError:
        return "the arguments could not be checked against the tool's schema"
    return f"{error.json_path}: {error.message}" if error else ""


def without_foreign_patterns(schema: Any) -> Any:
    r"""Without the patterns that Python cannot read, such as JavaScript's `\p{L}`. Their server still checks them."""
    if isinstance(schema, list):
        return [without_foreign_patterns(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    dropped: set[str] = set()
    if isinstance(pattern := schema.get("pattern"), str) and not _compiles(pattern):
        dropped.add("pattern")
    if isinstance(patterns := schema.get("patternProperties"), dict) and not all(map(_compiles, patterns)):
        dropped |= {"patternProperties", "additionalProperties"}  # or what the patterns allowed would be refused
    return {key: without_foreign_patterns(value) for key, value in schema.items() if key not in dropped}


def _compiles(pattern: str) -> bool:
    if re.search(r"\[:\w+:\]", pattern):  # a POSIX class, which Python would take for a list of characters
        return False
    try:
        re.compile(pattern)
    except re.error, OverflowError:
        return False
    return True


def _validator_class(schema: Json) -> Any:
    return (
        validator_for(schema, Draft202012Validator) if isinstance(schema.get("$schema"), str) else Draft202012Validator
    )

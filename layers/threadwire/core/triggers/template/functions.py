"""What each function takes and gives. A wrong call is refused at load, even in a branch that is seldom taken."""

import re
from collections.abc import Sequence

from threadwire.core.base import limits
from threadwire.core.triggers.template.nodes import Call, Expression, Kind, TemplateError

_LETTERS: dict[Kind, str] = {"text": "t", "a number": "n", "true or false": "b", "of mixed kinds": "m"}
_ORDERING: tuple[str, str, Kind] = ("tt|nn", "two texts or two numbers", "true or false")
# The kinds of the arguments as a pattern over those letters, the same in words, and the kind of the result.
FUNCTIONS: dict[str, tuple[str, str, Kind | None]] = {
    "and": (".+", "one value or more", None),
    "or": (".+", "one value or more", None),
    "not": (".", "one value", "true or false"),
    "eq": ("tt+|nn+|bb+", "two or more values of one kind", "true or false"),
    "ne": ("tt|nn|bb", "two values of one kind", "true or false"),
    **dict.fromkeys(("lt", "le", "gt", "ge"), _ORDERING),
    "len": ("t", "one text", "a number"),
    "index": ("tn", 'a text and a position, or .Fields and a "name"', "a number"),
    "slice": ("tn?n?", "a text and up to two positions", "text"),
}
TOO_DEEP = f"nests more than {limits.TEMPLATE_DEPTH} levels deep. Flatten it."


def call(function: str, arguments: Sequence[Expression], *, is_piped: bool) -> Call:
    pattern, takes, result = FUNCTIONS[function]
    kinds = [argument.kind for argument in arguments]
    if not re.fullmatch(pattern, "".join(_LETTERS[kind] for kind in kinds)):
        raise TemplateError(f"{function} takes {takes}. Correct its arguments.")
    depth = 1 + max(argument.depth if isinstance(argument, Call) else 0 for argument in arguments)
    if depth > limits.TEMPLATE_DEPTH:
        raise TemplateError(TOO_DEEP)
    kind = result or (kinds[0] if len(set(kinds)) == 1 else "of mixed kinds")
    return Call(function, tuple(arguments), kind, depth, is_piped)

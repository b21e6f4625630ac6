"""From a template's source to its nodes. Whatever is accepted here means the same in Go."""

import json
from collections import deque
from collections.abc import Iterable
from functools import lru_cache

from threadwire.core.base import limits
from threadwire.core.triggers.template.functions import FUNCTIONS, TOO_DEEP, call
from threadwire.core.triggers.template.lexer import Action, Token, pieces
from threadwire.core.triggers.template.nodes import (
    Body,
    Choice,
    Constant,
    Expression,
    Kind,
    Read,
    Template,
    TemplateError,
)

_VALUES = ("Channel", "State", "Key", "Link", "Source")
_READABLE = f"{', '.join('.' + name for name in _VALUES)} or .Fields.name"
_END = Token("nothing", "")


@lru_cache(maxsize=128)
def parse(source: str) -> Template:
    """Raises `TemplateError`."""
    parser = _Parser(list(pieces(source)))
    try:
        body, closer = parser.body(None, 0)
        if closer:
            raise TemplateError(f"this {closer} has no if or with. Remove it.")
    except TemplateError as error:
        raise TemplateError(f"line {parser.line} of the template: {error}") from None
    return Template(body, frozenset(parser.reads))


class _Parser:
    """Everywhere, `dot` is the kind of what the nearest `with` chose, or None outside any."""

    def __init__(self, source: Iterable[str | Action]) -> None:
        self.line = 1
        self.reads: set[str] = set()
        self._pieces = iter(source)
        self._tokens: deque[Token] = deque()

    def body(self, dot: Kind | None, depth: int) -> tuple[Body, str]:
        """The nodes up to an `else`, an `end` or the end of the source, and which of the two words it was."""
        nodes: list[Expression | Choice] = []
        for piece in self._pieces:
            if isinstance(piece, str):
                nodes.append(Constant(piece.encode(errors="replace"), "text"))
                continue
            self.line, self._tokens = piece.line, deque(piece.tokens)
            if closer := self._take("else", "end"):
                return tuple(nodes), closer
            keyword = self._take("if", "with")
            nodes.append(self._choice(keyword, dot, depth + 1) if keyword else self._action(dot))
        return tuple(nodes), ""

    def _choice(self, keyword: str, dot: Kind | None, depth: int) -> Choice:
        if depth > limits.TEMPLATE_DEPTH:
            raise TemplateError(TOO_DEEP)
        opened, branches = self.line, []
        while True:
            condition = self._action(dot)
            body, closer = self.body(condition.kind if keyword == "with" else dot, depth)
            branches.append((condition, body))
            if closer != "else" or not self._take(keyword):
                break
        self._finish()
        otherwise: Body = ()
        if closer == "else":
            otherwise, closer = self.body(dot, depth)
            self._finish()
        if closer != "end":
            raise TemplateError(f"the {keyword} of line {opened} is still open. Add {{{{ end }}}}.")
        return Choice(keyword == "with", tuple(branches), otherwise)

    def _action(self, dot: Kind | None) -> Expression:
        expression = self._pipeline(dot, 0)
        self._finish()
        return expression

    def _pipeline(self, dot: Kind | None, depth: int) -> Expression:
        if depth > limits.TEMPLATE_DEPTH:
            raise TemplateError(TOO_DEEP)
        function = self._take(*FUNCTIONS)
        value = self._call(function, dot, depth) if function else self._operand(dot, depth)
        while self._take("|"):
            if not (function := self._take(*FUNCTIONS)):
                raise TemplateError(f"a | must be followed by one of {', '.join(FUNCTIONS)}.")
            value = self._call(function, dot, depth, value)
        return value

    def _call(self, function: str, dot: Kind | None, depth: int, *piped: Expression) -> Expression:
        if function == "index" and not piped and self._take(".Fields"):
            name = self._operand(dot, depth)
            if not isinstance(name, Constant) or not isinstance(name.value, bytes):
                raise TemplateError('a field must be named outright. Write index .Fields "name".')
            return self._read(f"Fields.{name.value.decode()}", dot)
        arguments = []
        while self._tokens and self._tokens[0].text not in ("|", ")"):
            arguments.append(self._operand(dot, depth))
        return call(function, [*arguments, *piped], is_piped=bool(piped))

    def _operand(self, dot: Kind | None, depth: int) -> Expression:
        match self._tokens.popleft() if self._tokens else _END:
            case _, "(":
                inner = self._pipeline(dot, depth + 1)
                if not self._take(")"):
                    raise TemplateError("a ( is not closed after its value. Add ).")
                return inner
            case "string", text:
                return Constant(json.loads(text, strict=False).encode(errors="replace"), "text")
            case "raw", text:
                return Constant(text[1:-1].replace("\r", "").encode(errors="replace"), "text")
            case "number", text:
                return Constant(int(text), "a number")
            case "word", "true" | "false" as text:
                return Constant(text == "true", "true or false")
            case "field", "." if dot:
                return Read("", dot)
            case "field", text:
                return self._read(text[1:], dot)
            case "word", text if text in FUNCTIONS:
                raise TemplateError(f"{text} is used as a value. Put it and its arguments in ( ).")
            case "word", text:
                raise TemplateError(f"{text[:40]} is not allowed. Use if, else, with and {', '.join(FUNCTIONS)}.")
        raise TemplateError(f"a value is missing. Write {_READABLE}.")

    def _read(self, name: str, dot: Kind | None) -> Read:
        if dot:
            raise TemplateError("inside a with, only the dot can be read. Use if in its place.")
        if name not in _VALUES and not (name.startswith("Fields.") and name.count(".") == 1):
            raise TemplateError(f".{name[:40]} is not a value. Write {_READABLE}.")
        self.reads.add(name)
        return Read(name)

    def _take(self, *texts: str) -> str:
        return self._tokens.popleft().text if self._tokens and self._tokens[0].text in texts else ""

    def _finish(self) -> None:
        if self._tokens:
            raise TemplateError(f"{self._tokens[0].text[:40]} is not expected here. Remove it.")

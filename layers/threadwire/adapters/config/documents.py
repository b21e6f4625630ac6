"""YAML as JSON values with the line of each, built from the parser's events so that size and depth stay bounded.

Bare words follow YAML 1.2: `no`, `off`, `012` and `1:30` are text, and the field that gets them decides what they mean.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from threadwire.adapters.config import invisible
from threadwire.core.base import limits
from threadwire.core.config.faults import ConfigError, Document, Fault, FieldPath, field_name

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# Syntax that an invisible character has turned into plain text. The second is a list, a quote or the like that it
# precedes, and the third a comment.
_MEANT_AS_KEY_OR_ITEM = re.compile(rf"(?:[\w./-]+:|-+){invisible.ANY.pattern}")
_MEANT_AS_OTHER_SYNTAX = re.compile(rf"^{invisible.ANY.pattern}+ *(?:[\[{{'\"|>&*#]|- )")
_MEANT_AS_COMMENT = re.compile(rf"{invisible.ANY.pattern}#(?:\s|$)")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?")


def read_documents(content: bytes, file: str) -> Iterator[tuple[Document, list[Fault]]]:
    """Each document that is not empty, with its repeated keys. Raises `ConfigError` where it cannot read on."""
    try:
        yield from _Reader(content, file).documents()
    except yaml.MarkedYAMLError as error:
        raise ConfigError([_pasted_fault(error, content, file) or _syntax_fault(error, content, file)]) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        message = "holds a control character or is not UTF-8. Remove the character, or save the file as UTF-8."
        raise ConfigError([Fault(file, line, "", message)]) from None


def _pasted_fault(error: yaml.MarkedYAMLError, content: bytes, file: str) -> Fault | None:
    """The invisible character that caused the error, if one did. The parser often blames a later line."""
    text, line = content.decode(json.detect_encoding(content), "replace"), _line_of(error)
    above = "\n".join(text.split("\n")[:line])
    if not (nearest := invisible.ANY.search(above[::-1])):
        return None
    try:
        for _ in _Reader(invisible.as_seen(text).encode(), file).documents():
            pass
    except yaml.MarkedYAMLError as remaining:
        if _line_of(remaining) <= line:
            return None
    except ConfigError, yaml.reader.ReaderError:
        pass  # another fault, which shows once this one is fixed
    return invisible.fault(file, above.count("\n", 0, len(above) - nearest.start()) + 1, nearest[0])


def _line_of(error: yaml.MarkedYAMLError) -> int:
    return error.problem_mark.line + 1 if error.problem_mark else 0


def _syntax_fault(error: yaml.MarkedYAMLError, content: bytes, file: str) -> Fault:
    # Only the parser's own words are passed on: its full message can quote the line, and so a secret.
    line = _line_of(error)
    text = b"".join(content.splitlines()[line - 1 : line])
    if re.match(rb"[ -]*\t", text):
        fix = "Indent with spaces, not tabs."
    elif text.startswith(b"```"):
        fix = "Remove the lines of ```, which are Markdown's."
    elif "escape" in str(error.problem):
        fix = "Put text that has a backslash, such as a regex, in 'single quotes'."
    else:
        fix = "Check the indentation, and put a value that has any of : # { [ @ * in quotes."
    opened = error.context_mark.line + 1 if error.context_mark else line
    context = f" {error.context} from line {opened}" if opened != line else ""
    return Fault(file, line, "", f"is not valid YAML: {error.problem}{context}. {fix}")


class _Reader:
    def __init__(self, content: bytes, file: str) -> None:
        self._events = yaml.parse(content, yaml.CSafeLoader)
        self._file = file
        self._expanded = 0  # by aliases: a byte for each character, and 16 for each value
        self._anchors: dict[str, Any] = {}
        self._lines: dict[FieldPath, int] = {}
        self._repeats: list[Fault] = []

    def documents(self) -> Iterator[tuple[Document, list[Fault]]]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors, self._lines, self._repeats = {}, {}, []
                if (data := self._value(next(self._events), ())) is not None:
                    yield Document(data, self._file, self._lines), self._repeats

    def _value(self, event: Any, path: FieldPath) -> Any:
        self._lines.setdefault(path, event.start_mark.line + 1)
        self._check_depth(path, len(path))
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), path)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._refusal(path, "starts with !, which YAML reads as a tag. Put the value in quotes.")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else _bare(self._unquoted_value(event, path))
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*path, index)) for index, item in enumerate(self._until_the_end())]
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _unquoted_value(self, event: Any, path: FieldPath) -> str:
        """Without the invisible characters at its ends, which YAML would have dropped if they were spaces."""
        text: str = event.value
        follows_its_key = path and isinstance(path[-1], str) and self._lines[path] == event.start_mark.line + 1
        self._refuse_invisible(event, _MEANT_AS_OTHER_SYNTAX.match(text) or _MEANT_AS_COMMENT.search(text))
        text = text.strip(invisible.CHARACTERS + " ")
        if not follows_its_key:
            self._refuse_invisible(event, _MEANT_AS_KEY_OR_ITEM.match(text))
        return text

    def _refuse_invisible(self, event: Any, found: re.Match[str] | None) -> None:
        if found and (character := invisible.ANY.search(found[0])):
            raise ConfigError([invisible.fault(self._file, event.start_mark.line + 1, character[0])])

    def _until_the_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, path: FieldPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._until_the_end():
            if not isinstance(event, yaml.ScalarEvent):
                raise self._refusal(path, "has a key that is not text. If the value starts with {{, put it in quotes.")
            key, line = event.value, event.start_mark.line + 1  # type: ignore[union-attr]
            if not event.style:
                self._refuse_invisible(event, invisible.ANY.search(key))
            if key in mapping:
                message = f"is already set on line {self._lines[*path, key]}. Remove one of the two"
                message += "." if path else ", or put --- between two resources."
                self._repeats.append(Fault(self._file, line, field_name((*path, key)), message))
            self._lines[*path, key] = line
            mapping[key] = self._value(next(self._events), (*path, key))
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._refusal((*path, "<<"), "can only merge mappings. Name the anchor of one.")
            for key, value in defaults.items():
                mapping.setdefault(key, value)
        return mapping

    def _alias(self, anchor: str, path: FieldPath) -> Any:
        if anchor not in self._anchors:
            message = "starts with * but names no anchor above it in this document. If it is text, put it in quotes."
            raise self._refusal(path, message)
        pending = [(self._anchors[anchor], len(path))]
        while pending:
            value, depth = pending.pop()
            self._check_depth(path, depth)
            self._expanded += 16 + (len(value) if isinstance(value, str) else 0)
            if self._expanded > limits.ALIAS_EXPANSION_BYTES:
                limit = limits.ALIAS_EXPANSION_BYTES // limits.MIB
                raise self._refusal(path, f"aliases add more than {limit} MiB to this file. Use fewer, or split it.")
            if isinstance(value, dict | list):
                parts = [*value, *value.values()] if isinstance(value, dict) else value
                pending += [(part, depth + 1) for part in parts]
        return self._anchors[anchor]

    def _check_depth(self, path: FieldPath, depth: int) -> None:
        if depth > limits.CONFIG_DEPTH:
            raise self._refusal(path[:8], f"nests more than {limits.CONFIG_DEPTH} levels deep. Flatten it.")

    def _refusal(self, path: FieldPath, message: str) -> ConfigError:
        return ConfigError([Document(None, self._file, self._lines).fault(path, message)])


def _bare(text: str) -> Any:
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return _WORDS.get(text, text)

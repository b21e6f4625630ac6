"""Tools under the names, and with the schemas, that a model takes."""

import hashlib
import json
import re
from collections.abc import Sequence

from pydantic_ai.tools import ToolDefinition

from threadwire.adapters.models.schemas import portable
from threadwire.core.base.ports import Json
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.messages import ToolSpec

_NAME_CHARS = 64
_CLAUDE_ARGUMENT = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_NOVA_ROOT_KEYS = ("type", "properties", "required")


def unfit(model: LanguageModel, tool: ToolSpec) -> str:
    """Why the model cannot take the tool in any form; "" if it can."""
    try:
        schema, _ = _fitted_schema(model, tool)
    except AttributeError, TypeError, ValueError, RecursionError:
        return "its input schema is not a JSON Schema, or is nested too deeply"
    is_claude = model.provider == "anthropic" or "claude" in model.name.lower()
    if is_claude and not all(map(_CLAUDE_ARGUMENT.fullmatch, schema["properties"])):
        return "Claude takes only arguments whose names are up to 64 letters, digits, _, . and -"
    return ""


class FittedTools:
    def __init__(self, model: LanguageModel, tools: Sequence[ToolSpec]) -> None:
        self._model = model
        self._ours = {tool.name: tool.name for tool in tools if self._fit(tool.name) == tool.name}  # by the model's
        for tool in tools:
            if tool.name not in self._ours:
                name = self._fit(tool.name)
                self._ours[_with_digest(name, tool.name) if name in self._ours else name] = tool.name
        self._theirs = {ours: theirs for theirs, ours in self._ours.items()}
        self.definitions = [self._definition(tool) for tool in tools]

    def their_name(self, ours: str) -> str:
        """A conversation may hold calls to a tool that is no longer offered, or that the model made up."""
        return self._theirs.get(ours) or self._fit(ours)

    def our_name(self, theirs: str) -> str:
        return self._ours.get(theirs, theirs)

    def _definition(self, tool: ToolSpec) -> ToolDefinition:
        schema, choice = _fitted_schema(self._model, tool)
        description = f"{tool.description} {choice}".strip() or tool.name  # Bedrock refuses an empty one
        # Strict mode would need every argument to be required.
        return ToolDefinition(
            name=self._theirs[tool.name], description=description, parameters_json_schema=schema, strict=False
        )

    def _fit(self, name: str) -> str:
        model = self._model
        # Nova accepts a hyphen, and then fails whenever it calls that tool.
        fitted = re.sub(r"[^A-Za-z0-9_]" if _may_be_nova(model) else r"[^A-Za-z0-9_-]", "_", name) or "unknown"
        needs_letter_first = _may_be_nova(model) or model.provider == "google" or "gemini" in model.name.lower()
        if needs_letter_first and not fitted[0].isalpha():
            fitted = f"t_{fitted}"
        return fitted if len(fitted) <= _NAME_CHARS else _with_digest(fitted, name)


def _fitted_schema(model: LanguageModel, tool: ToolSpec) -> tuple[Json, str]:
    schema, choice = portable(json.loads(tool.schema))
    if _may_be_nova(model):
        schema = {key: schema[key] for key in _NOVA_ROOT_KEYS if key in schema}
    return schema, choice


def _may_be_nova(model: LanguageModel) -> bool:
    """What Nova takes, every other model does too."""
    return "nova" in model.name.lower() or model.is_opaque


def _with_digest(fitted: str, original: str) -> str:
    digest = hashlib.sha256(ascii(original).encode()).hexdigest()[:6]
    return f"{fitted[: _NAME_CHARS - len(digest) - 1]}_{digest}"

"""How the tools that come with Threadwire are described to a model."""

from collections.abc import Sequence
from typing import Any

from threadwire.core.base import limits
from threadwire.core.hosted.messages import ToolSpec

NO_ARGUMENTS: dict[str, Any] = {"type": "object", "properties": {}}
_TEXT = {"type": "string", "minLength": 1}
_WINDOW = {
    "minutes": {
        "type": "integer",
        "minimum": 1,
        "maximum": limits.CLOUDWATCH_WINDOW // limits.MINUTE,
        "description": "Length of the window. Leave out for 60",
    },
    "end": {**_TEXT, "description": "When the window ends, as 2026-01-31T14:00:00Z. Leave out for now"},
}


def _arguments(required: list[str], **properties: Any) -> dict[str, Any]:
    needs = {"required": required} if required else {}
    return {"type": "object", "properties": properties, **needs, "additionalProperties": False}


ASK_USER = ToolSpec.of(
    "ask-user",
    "Ask the person one question and wait for the answer. Give choices when there are only a few.",
    _arguments(
        ["question"],
        question=_TEXT,
        choices={"type": "array", "items": _TEXT, "maxItems": limits.CHOICES, "uniqueItems": True},
    ),
)


_FILE_ID = {**_TEXT, "description": "The file's id"}
_FROM_ONE = {"type": "integer", "minimum": 1}

READ_FILE = ToolSpec.of(
    "read-file",
    "Reads numbered lines of a text file in this conversation: those that match a search, or all from a line on. "
    "Search first, then read around a match. For an image or a document that was left out, it shows that again.",
    _arguments(
        ["file"],
        file=_FILE_ID,
        search={"type": "string", "maxLength": 1024, "description": "A regular expression, such as error|timed out"},
        line={**_FROM_ONE, "description": "The line to start at"},
        column={**_FROM_ONE, "description": "Where to start in a very long line"},
        count={**_FROM_ONE, "description": "The most lines to return"},
    ),
)

ATTACH_FILE = ToolSpec.of(
    "attach-file",
    "Posts a file in the thread after your answer. Give the name and content of a text file that you write, "
    "or else the id of a file that a tool returned.",
    _arguments([], name={**_TEXT, "description": "Such as errors.csv"}, content=_TEXT, file=_FILE_ID),
)

READ_SLACK = ToolSpec.of(
    "read-slack",
    "Reads Slack: the thread of a link to a message or, without a link, this channel's latest messages in a window.",
    _arguments([], link={**_TEXT, "maxLength": limits.URL_BYTES}, **_WINDOW),
)

FOLLOW_UP = ToolSpec.of(
    "follow-up",
    "Has this thread's agent called again later, to check on something. The thread is shown when, and people can "
    "cancel it. Then finish your answer: do not wait.",
    _arguments(
        ["minutes", "note"],
        minutes={**_FROM_ONE, "maximum": limits.FOLLOW_UP_WAIT_MAX // limits.MINUTE},
        note={**_TEXT, "description": "What to check then"},
    ),
)

# A Tool or a child of the same name takes the place of any but `ask-user`, so that a new one breaks no config.
BUILT_IN = {spec.name: spec for spec in (ASK_USER, READ_FILE, ATTACH_FILE, READ_SLACK, FOLLOW_UP)}


def delegation(name: str, description: str) -> ToolSpec:
    how = "Hands a task to this agent and returns its answer. It sees nothing of this conversation but the task."
    task = {**_TEXT, "description": "What to do, with every fact that it needs"}
    return ToolSpec.of(name, f"{description} {how}".strip(), _arguments(["task"], task=task))


def unavailable(name: str, why: str = "its server is out of reach, or offers no tools") -> ToolSpec:
    """In place of an MCP server's tools. A model that is told to use them and finds none may make up their results."""
    advice = "Do not call it. If the request needs it, say that you could not use it."
    return ToolSpec.of(name, f"Unavailable: {why}. {advice}", NO_ARGUMENTS)


def cloudwatch(read: str, log_groups: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """A description, and the schema of the arguments."""
    if read == "alarms":
        return (
            "Reads a CloudWatch alarm: its state, metric, threshold and latest changes. "
            "Without a name, lists the alarms that are firing.",
            _arguments([], name=_TEXT),
        )
    if read == "metrics":
        return (
            f"Reads a CloudWatch metric over a window, as at most about {limits.CLOUDWATCH_POINTS} points.",
            _arguments(
                ["namespace", "metric"],
                namespace=_TEXT,
                metric=_TEXT,
                dimensions={"type": "object", "additionalProperties": _TEXT, "description": "All of them, by name"},
                statistic={**_TEXT, "description": "Average, Sum, Minimum, Maximum, SampleCount or such as p99"},
                **_WINDOW,
                graph={
                    "type": "string",
                    "enum": ["view", "attach"],
                    "description": "To see its graph, or also post it",
                },
            ),
        )
    return (
        f"Reads the newest events of a CloudWatch log group in a window. It may read: {', '.join(log_groups)}.",
        _arguments(
            ["group"],
            group=_TEXT,
            filter={"type": "string", "maxLength": 1024, "description": "A filter pattern, such as ?ERROR ?Timeout"},
            **_WINDOW,
        ),
    )

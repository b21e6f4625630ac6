"""A message as Slack holds it, as an app reads it back, and as a person sees it."""

import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from threadwire_sandbox.slack import markup, rich_text
from threadwire_sandbox.slack.arguments import Json
from threadwire_sandbox.slack.directory import APP, BOT_ID


class Button(NamedTuple):
    label: str
    action_id: str
    block_id: str
    value: str
    type: str


@dataclass
class Message:
    channel: str
    ts: str
    text: str = ""
    user: str | None = None
    bot_id: str | None = None
    thread_ts: str | None = None
    blocks: list[Json] = field(default_factory=list)
    metadata: Json = field(default_factory=dict)
    extras: Json = field(default_factory=dict)  # passed on as they are: subtype, attachments, files, edited
    reactions: dict[str, list[str]] = field(default_factory=dict)
    only_for: str | None = None  # the one reader of an ephemeral message
    streaming_since: float | None = None
    stream_form: str = ""  # `chunks` or `markdown_text`, once a stream has used either
    folds_cards: bool = False  # its stream was started with `task_display_mode: plan`
    stopped_by_user: bool = False
    revision: int = 0  # the workspace's count of changes when this message last changed

    @property
    def ours(self) -> bool:
        return self.bot_id == BOT_ID

    @property
    def is_tombstone(self) -> bool:
        return self.extras.get("subtype") == "tombstone"

    @property
    def files(self) -> list[Json]:
        """Its own, and those of the messages that it forwards."""
        forwards = [each for each in self.extras.get("attachments") or () if each.get("is_share")]
        return [file for holder in (self.extras, *forwards) for file in holder.get("files") or ()]

    @property
    def mentions(self) -> set[str]:
        return markup.pings(self.text) | markup.block_pings(self.blocks)

    @property
    def streaming(self) -> bool:
        return self.streaming_since is not None

    @property
    def markdown(self) -> str:
        """The Markdown blocks or the streamed text, exactly as sent."""
        return "\n\n".join(block["text"] for block in self.blocks if block["type"] == "markdown")

    @property
    def cards(self) -> list[Json]:
        """Loose, or folded into a plan."""
        loose = [block for block in self.blocks if block["type"] == "task_card"]
        return loose + [task for block in self.blocks if block["type"] == "plan" for task in block["tasks"]]

    @property
    def visible_text(self) -> str:
        """All that a reader sees, controls aside, with escapes undone. Blocks hide the top-level text."""
        body = [_read(block) for block in self.blocks] or [markup.decoded(self.text)]
        for attachment in self.extras.get("attachments", ()):
            body += [markup.decoded(attachment.get(part, "")) for part in ("pretext", "title", "text")]
            body += map(_read, attachment.get("blocks", ()))
        return "\n".join(filter(None, body))

    @property
    def buttons(self) -> list[Button]:
        found = []
        for block in self.blocks:
            for node in markup.nodes(block):
                kind = node.get("type", "")
                sides = [node["positive_button"], node["negative_button"]] if kind == "feedback_buttons" else []
                for face in [node] if kind == "button" else sides:
                    ids = node.get("action_id", ""), block.get("block_id", "")
                    found.append(Button(face["text"]["text"], *ids, face.get("value", ""), kind))
        return found

    def wire(self, *, whole_metadata: bool = True) -> Json:
        # Slack does not give a Markdown block back: it stores rich text.
        stored = (rich_text.of_markdown(b["text"]) if b["type"] == "markdown" else [b] for b in self.blocks)
        blocks = [block for group in stored for block in group]
        metadata = self.metadata
        if metadata and not whole_metadata:
            metadata = {"event_type": metadata["event_type"]}
        optional = {
            "user": self.user,
            "bot_id": self.bot_id,
            "app_id": self.ours and APP,
            "thread_ts": self.thread_ts,
            "blocks": blocks,
            "metadata": metadata,
            "reactions": [{"name": name, "users": who, "count": len(who)} for name, who in self.reactions.items()],
        }
        present = {name: value for name, value in optional.items() if value}
        return copy.deepcopy({"type": "message", "ts": self.ts, "text": self.text, **present, **self.extras})


def _read(block: Json) -> str:
    if block["type"] == "markdown":
        return markup.as_read(block["text"])
    if block["type"] in ("rich_text", "table"):
        return rich_text.as_read(block)
    if block["type"] == "plan":
        return "\n".join([block["title"], *(_read({**task, "type": "task_card"}) for task in block["tasks"])])
    if block["type"] == "task_card":  # its title is plain text, in which Slack decodes nothing
        return "\n".join([block["title"], *(_read(block[part]) for part in ("details", "output") if part in block)])
    shown = [block.get(part) for part in ("text", "fields", "label")]
    if block["type"] == "context":
        shown.append(block["elements"])
    return "\n".join(markup.decoded(node["text"]) for node in markup.nodes(shown) if isinstance(node.get("text"), str))

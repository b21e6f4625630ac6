"""The stand-in as people and other bots use it, and as a test inspects it."""

import base64
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from threadwire_sandbox.slack import channels, files, markup, reads, sessions
from threadwire_sandbox.slack.api import BOT_TOKEN, WebApi
from threadwire_sandbox.slack.arguments import Json
from threadwire_sandbox.slack.directory import (
    ALERT_BOT,
    ALERTS,
    APP,
    BOT_USER,
    CHANNEL,
    ENGINEER,
    OTHER_APP_BOT,
    TEAM,
    Channel,
)
from threadwire_sandbox.slack.messages import Button, Message

Choices = Mapping[str, str | list[str]]


class Posted(NamedTuple):
    channel: str
    ts: str
    envelopes: list[Json]  # what Slack would deliver; the listeners have had them too


class Workspace(WebApi):
    """A strict Slack with one app installed. It starts no thread, does no I/O, and reads time only from `clock`."""

    def __init__(
        self, clock: Callable[[], float] = time.time, *, rate_limits: bool = True, token: str = BOT_TOKEN
    ) -> None:
        super().__init__(clock, rate_limits, token)

    def post(
        self, text: str, *, user: str = ENGINEER, channel: str = CHANNEL, thread_ts: str | None = None, **extras: Any
    ) -> Posted:
        """A person's message. `text` is in Slack's wire form; `extras` are further event fields, such as `files`."""
        with self.lock:
            message = self.draft(channel, thread_ts, text=text, user=user, blocks=extras.pop("blocks", []))
            team = self.users[user].team
            outside = {"user_team": team, "source_team": team} if team != TEAM else {}
            message.extras = {"team": team, "client_msg_id": f"client-{message.ts}", **outside, **extras}
            if extras.get("files"):
                message.extras.setdefault("subtype", "file_share")
            return Posted(channel, message.ts, self.add(message))

    def mention(self, text: str, **options: Any) -> Posted:
        return self.post(f"<@{BOT_USER}> {text}", **options)

    def file(self, name: str, content: bytes, *, user: str = ENGINEER, stub: bool = False, **fields: Any) -> Json:
        """A person's upload, for the `files` of their message. `fields` replace Slack's, such as `size` or `mode`.

        With `stub` it is only an id, as in a channel that is shared with another organisation.
        """
        with self.lock:
            file = files.new_file(self, name, len(content), user)
            file |= fields | {"complete": True}
            self.file_bytes[file["id"]] = content
            only_id = {"id": file["id"], "mode": "file_access", "file_access": "check_file_info"}
            return only_id if stub else files.wire(file)

    def delete_file(self, id: str) -> None:
        with self.lock:
            files.erase(self, id)

    def link_to(self, posted: Posted | Message) -> str:
        """In a message's text it goes between `<` and `>`."""
        return reads.link_to(self.find(posted.channel, posted.ts))

    def forward(self, posted: Posted | Message, text: str, **options: Any) -> Posted:
        """A person forwards a message, and adds `text`."""
        original = self.find(posted.channel, posted.ts).wire()
        source = {"channel_id": posted.channel, "from_url": self.link_to(posted), "author_id": original.get("user")}
        content = {name: original[name] for name in ("ts", "text", "files") if name in original}
        return self.post(text, attachments=[{"is_share": True, "is_msg_unfurl": True, **source, **content}], **options)

    def create_channel(self, name: str, *, user: str = ENGINEER, private: bool = False) -> str:
        """The id of a channel with only its creator in it."""
        with self.lock:
            return channels.create(self, name, user, private=private).id

    def rename_channel(self, channel: str, name: str, *, user: str = ENGINEER) -> list[Json]:
        with self.lock:
            return channels.rename(self, self.channels[channel], name, user)

    def share_channel(self, channel: str, *, pending: bool = False) -> list[Json]:
        """With another organisation."""
        with self.lock:
            return channels.share(self, self.channels[channel], pending=pending)

    def invite(self, channel: str, whom: str = BOT_USER, *, user: str = ENGINEER) -> list[Json]:
        with self.lock:
            return channels.add_member(self, self.channels[channel], whom, user)

    def remove_app(self, channel: str, *, user: str = ENGINEER) -> list[Json]:
        with self.lock:
            return channels.remove_app(self, self.channels[channel], user)

    def declare_agent(self) -> None:
        """As reinstalling the app from a manifest with `agent_view` does."""
        self.scopes.add("assistant:write")

    def stop_session(self, channel: str, root: str, *, user: str = ENGINEER) -> list[Json]:
        """Press Slack's own Stop, which only an app that `is_agent` has."""
        with self.lock:
            return sessions.stop(self, channel, root, user)

    def shortcut(self, posted: Posted | Message, callback_id: str = "ask_agent", *, user: str = ENGINEER) -> Json:
        """The `message_action` payload of a message shortcut. It comes also from a channel that the app is not in."""
        with self.lock:
            action_ts = self.next_ts()
            payload = {
                "type": "message_action",
                "callback_id": callback_id,
                "action_ts": action_ts,
                "team": {"id": TEAM},
                "user": {"id": user, "team_id": self.users[user].team},
                "channel": {"id": posted.channel, "name": self.channels[posted.channel].name},
                "trigger_id": f"trigger-{action_ts}",
                "response_url": self.response_url(posted.channel, user),
                "message_ts": posted.ts,
                "message": self.wire(self.find(posted.channel, posted.ts)),
            }
            return self.emit([payload])[0]

    def post_through_app(
        self, text: str, *, user: str = ENGINEER, channel: str = CHANNEL, thread_ts: str | None = None
    ) -> Posted:
        """A person's message sent with their user token. It has their `user` and the app's `bot_id`."""
        app: Json = {"app_id": "A0OTHERAPP", "bot_profile": {"id": OTHER_APP_BOT, "name": "Other app"}}
        sender: Json = {"user": user, "bot_id": OTHER_APP_BOT, "team": self.users[user].team}
        return self.post_as_bot(text, channel=channel, thread_ts=thread_ts, **sender, **app)

    def post_as_bot(
        self,
        text: str = "",
        *,
        bot_id: str = ALERT_BOT,
        channel: str = ALERTS,
        thread_ts: str | None = None,
        user: str | None = None,
        blocks: list[Json] | None = None,
        **extras: Any,
    ) -> Posted:
        """Another app's message: through a webhook or, with its `user`, through a bot token."""
        with self.lock:
            message = self.draft(channel, thread_ts, text=text, user=user, bot_id=bot_id, blocks=blocks or [])
            message.extras = extras if user else {"subtype": "bot_message", **extras}
            return Posted(channel, message.ts, self.add(message))

    def edit(self, channel: str, ts: str, text: str | None = None, **extras: Any) -> list[Json]:
        with self.lock:
            message = self.find(channel, ts)
            before = self.wire(message)
            message.text = message.text if text is None else text
            message.blocks = extras.pop("blocks", message.blocks)
            message.extras |= extras | {"edited": {"user": message.user or message.bot_id, "ts": self.next_ts()}}
            return self.changed(message, before)

    def delete(self, channel: str, ts: str) -> list[Json]:
        with self.lock:
            return self.remove(self.find(channel, ts))

    def press(
        self, message: Message, button: str | Button, *, user: str = ENGINEER, choices: Choices | None = None
    ) -> Json:
        """The `block_actions` payload for a button, named by label or action id. A `Button` may be a stale one.

        `choices` fills in the message's inputs: by block id or action id, option labels or values, or typed text.
        """
        with self.lock:
            if isinstance(button, str):
                named = [found for found in message.buttons if button in (found.label, found.action_id)]
                if not named:
                    raise LookupError(f"no button {button!r} among {[found.label for found in message.buttons]}")
                button = named[0]
            action = button._asdict() | {"action_ts": self.next_ts()}
            action["text"] = {"type": "plain_text", "text": action.pop("label")}
            container = {"type": "message", "message_ts": message.ts, "channel_id": message.channel}
            thread = {"thread_ts": message.thread_ts} if message.thread_ts else {}
            values: dict[str, Json] = {}
            for block_id, action_id, state in _inputs(message, choices or {}):
                values.setdefault(block_id, {})[action_id] = state
            payload = {
                "type": "block_actions",
                "api_app_id": APP,
                "team": {"id": TEAM},
                "user": {"id": user, "team_id": self.users[user].team},
                "channel": {"id": message.channel},
                "container": container | thread | {"is_ephemeral": bool(message.only_for)},
                "trigger_id": f"trigger-{action['action_ts']}",
                "actions": [action],
                "state": {"values": values},
                **({} if message.only_for else {"message": message.wire()}),
            }
            return self.emit([payload])[0]

    def thread(self, channel: str, ts: str) -> list[Message]:
        """The replies under a message, oldest first."""
        with self.lock:
            return [self.settled(message) for message in self.replies.get((channel, ts), [])]

    def answers(self, channel: str, ts: str) -> list[Message]:
        """Our app's replies under a message."""
        return [message for message in self.thread(channel, ts) if message.ours]

    def roots(self, channel: str) -> list[Message]:
        with self.lock:
            return [m for m in self.messages.values() if m.channel == channel and not m.thread_ts]

    def dump(self) -> Json:
        with self.lock:
            messages = [asdict(message) for message in (*self.messages.values(), *self.ephemerals)]
            contents = {id: base64.b64encode(content).decode() for id, content in self.file_bytes.items()}
            made = [asdict(channel) for channel in self.channels.values() if channel.id.startswith(channels.ID_PREFIX)]
            return {"format": 1, "channels": made, "messages": messages, "files": self.files, "file_bytes": contents}

    def restore(self, dumped: Json) -> None:
        self.channels |= {fields["id"]: Channel(**fields) for fields in dumped.get("channels", ())}
        self.files = dumped["files"]
        self.file_bytes = {id: base64.b64decode(content) for id, content in dumped.get("file_bytes", {}).items()}
        for fields in dumped["messages"]:
            self.keep(Message(**fields))


def _inputs(message: Message, choices: Choices) -> Iterator[tuple[str, str, Json]]:
    for block in message.blocks:
        for node in markup.nodes(block):
            kind = node.get("type")
            if "options" not in node and kind != "plain_text_input":
                continue
            block_id, action_id = block.get("block_id", ""), node.get("action_id", "")
            given = choices.get(block_id) or choices.get(action_id) or []
            wanted = [given] if isinstance(given, str) else given
            options = node.get("options", ())
            picked = [o for o in options if o["value"] in wanted] or [o for o in options if o["text"]["text"] in wanted]
            if kind == "plain_text_input":
                yield block_id, action_id, {"type": kind, "value": wanted[0] if wanted else None}
            elif kind in ("checkboxes", "multi_static_select"):
                yield block_id, action_id, {"type": kind, "selected_options": picked}
            else:
                yield block_id, action_id, {"type": kind, "selected_option": picked[0] if picked else None}

"""The workspace's messages, and the events that Slack sends when they change."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from threadwire_sandbox.slack.arguments import Json, Refusal
from threadwire_sandbox.slack.directory import APP, BOT_USER, SLACKBOT, TEAM, Channel, Directory
from threadwire_sandbox.slack.messages import Message

STREAM_LIFE = 300


class History(Directory):
    def __init__(self, clock: Callable[[], float]) -> None:
        super().__init__()
        self.clock = clock
        self.listeners: list[Callable[[Json], object]] = []  # each gets every envelope and press
        self.messages: dict[tuple[str, str], Message] = {}  # by channel and ts, oldest first
        self.replies: dict[tuple[str, str], list[Message]] = defaultdict(list)
        self.ephemerals: list[Message] = []
        self.files: dict[str, Json] = {}  # one that our app uploaded also has its bytes as text, in `content`
        self.file_bytes: dict[str, bytes] = {}
        self.shares: dict[str, set[str]] = defaultdict(set)  # the channels that each file is in
        self.notified: list[tuple[str, str]] = []  # whom our app notified, and the message's ts
        self.fetched: list[str] = []  # the URLs that our app made Slack fetch
        self.sessions: dict[tuple[str, str], str] = {}  # the status of each, by channel and root
        self.statuses: dict[tuple[str, str], str] = {}  # the line under a thread, until the app replies there
        self.revision = 0
        self._microseconds = 0

    def next_ts(self) -> str:
        self._microseconds = max(self._microseconds + 1, int(self.clock() * 1_000_000))
        return "{}.{:06}".format(*divmod(self._microseconds, 1_000_000))

    def draft(self, channel: str, thread_ts: str | None, **fields: Any) -> Message:
        """Slack threads a reply to a reply under the root, and posts a reply to nothing in the channel."""
        parent = self.messages.get((channel, thread_ts or ""))
        return Message(channel, self.next_ts(), thread_ts=(parent.thread_ts or parent.ts) if parent else None, **fields)

    def find(self, channel: str, ts: str) -> Message:
        if not (message := self.messages.get((channel, ts))):
            raise Refusal("message_not_found")
        return self.settled(message)

    def settled(self, message: Message) -> Message:
        if message.streaming_since is not None and self.clock() - message.streaming_since >= STREAM_LIFE:
            self.end_stream(message)
        return message

    def end_stream(self, message: Message) -> None:
        message.streaming_since = None
        for card in message.cards:
            if card["status"] == "in_progress":
                card["status"] = "error"
        self.touch(message)

    def touch(self, message: Message) -> None:
        self.revision += 1
        message.revision = self.revision
        for file in message.files:
            self.shares[file.get("id", "")].add(message.channel)

    def keep(self, message: Message) -> None:
        self.touch(message)
        if message.only_for:
            self.ephemerals.append(message)
            return
        self.messages[message.channel, message.ts] = message
        if message.thread_ts:
            self.replies[message.channel, message.thread_ts].append(message)

    def add(self, message: Message, *, mentions: bool = True) -> list[Json]:
        """Returns the message's own envelopes. A reply also changes its root's count, which only listeners hear of."""
        root = self.messages.get((message.channel, message.thread_ts or ""))
        before = self.wire(root) if root else {}
        self.keep(message)
        if message.ours:
            self.statuses.pop((message.channel, message.thread_ts or ""), None)
        envelopes = self._announce(message, message.wire(), mentions=mentions)
        if root:
            self._announce(root, self._change(self.wire(root), before))
        return envelopes

    def changed(self, message: Message, before: Json) -> list[Json]:
        self.touch(message)
        return self._announce(message, self._change(self.wire(message), before), mentions=True)

    def wire(self, message: Message, *, whole_metadata: bool = True) -> Json:
        """The message with what Slack adds to a thread's root."""
        wire = self.settled(message).wire(whole_metadata=whole_metadata)
        if thread := self.replies.get((message.channel, message.ts)):
            wire |= {"thread_ts": message.ts, "reply_count": len(thread), "latest_reply": thread[-1].ts}
        return wire

    def remove(self, message: Message) -> list[Json]:
        """A root that has replies becomes a tombstone, which goes when its last reply does."""
        before = self.wire(message)
        if self.replies.get((message.channel, message.ts)):
            tombstone = Message(message.channel, message.ts, "This message was deleted.", SLACKBOT)
            tombstone.extras = {"subtype": "tombstone", "hidden": True}
            self.keep(tombstone)
            return self._announce(tombstone, self._change(self.wire(tombstone), before))
        del self.messages[message.channel, message.ts]
        self.revision += 1
        event = {"subtype": "message_deleted", "deleted_ts": message.ts, "previous_message": before}
        envelopes = self._announce(message, event | {"hidden": True, "ts": self.next_ts()})
        if message.thread_ts:
            thread = self.replies[message.channel, message.thread_ts]
            thread.remove(message)
            root = self.messages.get((message.channel, message.thread_ts))
            if root and root.is_tombstone and not thread:
                envelopes += self.remove(root)
        return envelopes

    def record_effects(self, message: Message, pings: Iterable[str], urls: Iterable[str]) -> None:
        self.notified += [(who, message.ts) for who in sorted(pings) if (who, message.ts) not in self.notified]
        self.fetched += [url for url in sorted(urls) if url not in self.fetched]

    def emit(self, payloads: list[Json]) -> list[Json]:
        for payload in payloads:
            for listener in self.listeners:
                listener(payload)
        return payloads

    def announce(self, channel: Channel, event: Json) -> list[Json]:
        """An event that is about no message."""
        return self.emit([self._envelope(event | {"event_ts": self.next_ts()}, channel.shared)])

    def _change(self, after: Json, before: Json) -> Json:
        hidden = {"subtype": "message_changed", "hidden": True, "ts": self.next_ts()}
        return hidden | {"message": after, "previous_message": before}

    def _announce(self, message: Message, event: Json, *, mentions: bool = False) -> list[Json]:
        channel = self.channels[message.channel]
        if BOT_USER not in channel.members:
            return []
        events = [event | {"type": "message", "channel_type": channel.kind}]
        if mentions and channel.kind != "im" and BOT_USER in message.mentions:
            events.append(message.wire() | {"type": "app_mention"})
        is_shared = channel.shared or "user_team" in message.extras
        events = [inner | {"channel": channel.id, "event_ts": inner["ts"]} for inner in events]
        return self.emit([self._envelope(inner, is_shared, copy) for copy, inner in enumerate(events)])

    def _envelope(self, event: Json, is_shared: bool, copy: int = 0) -> Json:
        installation = {"team_id": TEAM, "enterprise_id": None, "user_id": BOT_USER, "is_enterprise_install": False}
        return {
            "type": "event_callback",
            "team_id": TEAM,
            "context_team_id": TEAM,
            "api_app_id": APP,
            "event_id": f"Ev{self._microseconds:X}{copy}",
            "event_time": int(self.clock()),
            "is_ext_shared_channel": is_shared,
            "authorizations": [installation | {"is_bot": True}],
            "event": event,
        }

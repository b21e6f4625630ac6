"""The `Chat` port on Slack's Web API."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice

from threadwire.adapters.slack.fallbacks import Fallbacks
from threadwire.adapters.slack.staging import stage
from threadwire.core.agents.messages import Actor, Pause
from threadwire.core.base import limits
from threadwire.core.base.assumptions import Assumption
from threadwire.core.base.cache import Cache
from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.base.pending import Pending
from threadwire.core.base.ports import Json, Queues, Runtime
from threadwire.core.base.text import well_formed
from threadwire.core.chat.buttons import Press
from threadwire.core.chat.files import Download, FileFault, FileUnusable
from threadwire.core.chat.ids import ThreadId
from threadwire.core.chat.links import MessageLink
from threadwire.core.chat.messages import Attachment, ChatMessage, Incoming
from threadwire.core.chat.people import Person, cleaned
from threadwire.core.chat.port import Channel
from threadwire.core.slack import events, files, links
from threadwire.core.slack.buttons import parse_press
from threadwire.core.slack.channels import channel_of
from threadwire.core.slack.errors import SlackError, is_about_the_method
from threadwire.core.slack.methods import SET_STATUS_LINE, SHARE
from threadwire.core.slack.paging import PAGE, next_cursor, paged
from threadwire.core.slack.people import Installation, actor_of, person_of
from threadwire.core.slack.port import Slack
from threadwire.core.slack.reading import Named, named_ids, readable
from threadwire.core.slack.render import declared_mentions, unusable
from threadwire.core.slack.render.content import link_notice
from threadwire.core.slack.requests import SUBTYPES_WITH_CONTENT, queued_message
from threadwire.core.slack.shortcuts import read_shortcut

_NAMES_AT_ONCE = 20
_PROCESSING_WAITS = (0.5, 1, 1.5, 2)
_INSIDERS_CACHE = 5 * limits.MINUTE
_MOST_INSIDERS = 10_000  # ten pages, which is half of a minute's calls to `users.list`


class SlackChat:
    def __init__(self, slack: Slack, queues: Queues, runtime: Runtime, fallbacks: Fallbacks) -> None:
        self._fallbacks = fallbacks
        self._slack = slack
        self._queues = queues
        self._runtime = runtime
        self._cache = Cache(runtime)
        self._large_channels: set[str] = set()

    def cannot_show(self, pause: Pause) -> str:
        return unusable(pause)

    def names_addressed(self, markdown: str, names: Iterable[str]) -> list[str]:
        names = list(names)
        return declared_mentions(markdown, names, len(names))

    def read_event(self, event: QueuedEvent) -> Incoming | Press | None:
        if event.source is Source.PRESS:
            return parse_press(event.payload)
        if event.source is Source.SHORTCUT:
            return read_shortcut(event, self.us())
        return events.read_incoming(event, self.us(event.payload["installation"]))

    def is_direct(self, channel: str) -> bool:
        return events.is_direct(channel)

    def channel(self, channel: str) -> Channel:
        if self.is_direct(channel):  # to ask would take a scope of its own
            return Channel(name="", topic="", is_private=True)
        return channel_of(self._slack.call("conversations.info", channel=channel)["channel"])

    def join(self, channel: str) -> None:
        self._slack.call("conversations.join", channel=channel)

    def has_outsiders(self, channel: str) -> bool:
        if self.is_direct(channel):
            return False
        if self.channel(channel).is_shared:
            return True
        members = paged(self._slack.call, "conversations.members", "members", channel=channel)
        if len(few := list(islice(members, _NAMES_AT_ONCE + 1))) > _NAMES_AT_ONCE:
            insiders = self._cache.get("insiders", _INSIDERS_CACHE, self._insiders)
            return any(user not in insiders for user in chain(few, members))
        lookups = [Pending(self._runtime, partial(self.person, user, max_age=_INSIDERS_CACHE)) for user in few]
        return any(lookup.result().is_outsider for lookup in lookups)

    def homes(self) -> frozenset[str]:
        return self.us().homes

    def links(self, text: str) -> list[MessageLink]:
        return links.links_in(text)

    def permalink(self, channel: str, ts: str) -> str:
        return links.permalink(channel, ts)

    def download(self, file: Attachment) -> Download:
        # What a message says of a file may be only its id, and is out of date once the file is deleted.
        try:
            described = self._slack.call("files.info", file=file.id)["file"]
        except SlackError as error:
            raise FileUnusable(files.fault_of(error)) from None
        chunks = self._chunks(described, files.address_of(described))
        name, media_type = cleaned(described.get("name") or "") or file.name, cleaned(described.get("mimetype") or "")
        return Download(name, media_type, int(described.get("size") or 0), chunks)

    def us(self, installation: Json | None = None) -> Installation:
        """An event says who we are, which spares asking."""
        if installation and installation.get("is_bot"):
            told = installation
            return Installation.of(self._cache.get("us", 0, lambda: told))
        return Installation.of(self._cache.get("us", limits.DAY, lambda: self._slack.call("auth.test")))

    def actor(self, user: str) -> Actor:
        return actor_of(self._profile(user, limits.PROFILE_CACHE))

    def person(self, user: str, *, max_age: float = limits.PROFILE_CACHE) -> Person:
        return person_of(self._profile(user, max_age), self.us())

    def is_in_any(self, user: str, groups: Sequence[str]) -> bool:
        return any(user in self._group(group) for group in groups)

    def is_member(self, user: str, channel: str) -> bool:
        """Never cached. In a large channel it is quicker to ask which channels the person is in."""
        if channel not in self._large_channels:
            page = self._slack.call("conversations.members", channel=channel, limit=PAGE)
            if user in page["members"] or not next_cursor(page):
                return user in page["members"]
            self._large_channels.add(channel)
        try:
            types = "public_channel,private_channel"
            theirs = paged(self._slack.call, "users.conversations", "channels", user=user, types=types)
            if any(found["id"] == channel for found in theirs):
                return True
        except SlackError as error:
            if error.passing and error.code != "ratelimited":
                raise
        # That list can leave out a channel that is shared with another workspace.
        return user in paged(self._slack.call, "conversations.members", "members", channel=channel)

    def messages(self, thread: ThreadId, *, oldest: str = "", latest: str = "") -> Iterator[ChatMessage]:
        # Only an event says whether its channel is shared, so a person whose workspace is not named is looked up.
        us = Pending(self._runtime, self.us)
        for raw in self._raw_messages(thread, oldest=oldest, latest=latest):
            if raw.get("subtype") in SUBTYPES_WITH_CONTENT:
                yield events.read_message(
                    thread.channel, raw, us.result(), is_shared="bot_id" not in raw and "user" in raw
                )

    def texts(self, messages: Sequence[ChatMessage], *, as_request: bool = False) -> list[str]:
        names, us = self._names(named_ids(*(message.raw for message in messages))), self.us().user
        return [well_formed(readable(message.raw, names, without=us if as_request else "")) for message in messages]

    def names_in(self, message: ChatMessage) -> dict[str, str]:
        return self._names(named_ids(message.raw))

    def queue_again(self, message: ChatMessage) -> None:
        queued = queued_message(message.raw | {"channel": message.channel}, {}, is_shared=True)
        body = QueuedEvent(queued.source, queued.payload, self._runtime.new_id(), self._runtime.now()).dumps()
        self._queues.send("intake", body, queued.group)

    def keep_image(self, name: str, png: bytes) -> str:
        id = stage(self._slack, name, png)
        self._slack.call(SHARE, files=[{"id": id}])
        # Slack refuses a block with an image that it is still processing, and gives a file its type once it is done.
        for wait in _PROCESSING_WAITS:
            self._runtime.sleep(wait)
            with suppress(SlackError):
                if self._slack.call("files.info", file=id)["file"].get("mimetype"):
                    break
        return id

    def show_status(self, thread: ThreadId, words: str) -> bool:
        try:
            self._slack.call(SET_STATUS_LINE, channel_id=thread.channel, thread_ts=thread.root, status=words)
        except SlackError as error:
            if is_about_the_method(error):
                self._fallbacks.note(Assumption.STATUS, error.code)
            return False
        return True

    def whisper(self, thread: ThreadId, user: str, sentence: str, *, in_thread: bool = True, link: str = "") -> None:
        content = link_notice(sentence, link).model_dump() if link else {"text": sentence}
        with suppress(SlackError):
            where = {"channel": thread.channel, "thread_ts": thread.root if in_thread else None}
            self._slack.call("chat.postEphemeral", user=user, parse="none", **content, **where)

    def respond(self, response_url: str, sentence: str) -> None:
        with suppress(SlackError):
            self._slack.respond(response_url, {"response_type": "ephemeral", "text": sentence})

    def _raw_messages(self, thread: ThreadId, *, oldest: str = "", latest: str = "") -> Iterator[Json]:
        """A thread's root and then its replies in the range, ends included. For a channel itself, newest first."""
        channel, root = thread.channel, thread.root
        method = "conversations.replies" if root else "conversations.history"
        span = {"oldest": oldest or None, "latest": latest or None, "inclusive": True}
        seen: set[str] = set()
        for message in paged(
            self._slack.call, method, "messages", channel=channel, ts=root, include_all_metadata=True, **span
        ):
            if root and not seen and (its_root := message.get("thread_ts", root)) != root:
                yield from self._raw_messages(ThreadId.of(channel, its_root), oldest=oldest, latest=latest)
                return
            if message["ts"] not in seen:  # the root can open every page
                seen.add(message["ts"])
                yield message

    def _chunks(self, file: Json, url: str) -> Generator[bytes]:
        with self._slack.fetch(url) as body:
            if files.is_sign_in_page(file, body.media_type):
                self._fallbacks.note(Assumption.FILE_IN, FileFault.SIGN_IN_PAGE)
                raise FileUnusable(FileFault.SIGN_IN_PAGE)
            yield from body.chunks

    def _insiders(self) -> set[str]:
        """A list of members does not say who is a guest, and a call for each would take minutes in a large channel."""
        users = islice(paged(self._slack.call, "users.list", "members"), _MOST_INSIDERS)
        return {user["id"] for user in users if not person_of(user, self.us()).is_outsider}

    def _names(self, named: Named) -> dict[str, str]:
        """Each name is a call to Slack, so they are asked for at once, and only the first few."""
        users = [user for user in named.users if user != self.us().user]
        lookups = [
            *((user, partial(self._user_name, user)) for user in users),
            *((channel, partial(self._channel_name, channel)) for channel in named.channels),
            *((group, partial(self._group_name, group)) for group in named.groups),
        ]
        pending = {id: Pending(self._runtime, lookup) for id, lookup in lookups[:_NAMES_AT_ONCE]}
        names = {}
        for id, name in pending.items():
            with suppress(SlackError):
                names[id] = name.result()
        return {id: name for id, name in names.items() if name}

    def _profile(self, user: str, max_age: float) -> Json:
        return self._cache.get(f"user/{user}", max_age, lambda: dict(self._slack.call("users.info", user=user)["user"]))

    def _user_name(self, user: str) -> str:
        return self.actor(user).name

    def _channel_name(self, channel: str) -> str:
        found = self._cache.get(f"channel/{channel}", limits.PROFILE_CACHE, lambda: self.channel(channel))
        # The app may be in a private channel that the thread's readers are not, and its name is no news for them.
        return "" if found.is_private else cleaned(found.name)

    def _group_name(self, group: str) -> str:
        def read() -> dict[str, str]:
            return {each["id"]: cleaned(each["handle"]) for each in self._slack.call("usergroups.list")["usergroups"]}

        return self._cache.get("groups", limits.PROFILE_CACHE, read).get(group, "")

    def _group(self, group: str) -> set[str]:
        def read() -> set[str]:
            return set(self._slack.call("usergroups.users.list", usergroup=group)["users"])

        return self._cache.get(f"group/{group}", limits.GROUP_CACHE, read)

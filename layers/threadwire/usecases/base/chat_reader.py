"""Reading other people's messages for an agent, as far as the person who asks may bring them into a thread."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import NamedTuple

from threadwire.core.agents.messages import Actor, Remark
from threadwire.core.base import limits
from threadwire.core.base.pending import Pending
from threadwire.core.base.ports import Runtime
from threadwire.core.base.untrusted import entries_that_fit, untrusted_block
from threadwire.core.chat.errors import ChatError, Remedy
from threadwire.core.chat.ids import ThreadId, ts_order
from threadwire.core.chat.links import LinkFault, MessageLink, NotReadable
from threadwire.core.chat.messages import Attachment, ChatMessage
from threadwire.core.chat.port import Chat
from threadwire.core.config import Binding
from threadwire.core.turn.briefing import is_from_another_agent, with_files

_AUTHORS_NAMED = 8  # each is a call to the chat; the others go by their ids
_LINKED = "a linked Slack message, after the first of its thread if it is a reply"
_THREAD = "the other replies in the linked message's thread"
_CHANNEL = "messages of this Slack channel, oldest first"


class Reading(NamedTuple):
    block: str  # untrusted, redacted and bounded
    files: tuple[Attachment, ...] = ()  # on the message that a link names


@dataclass
class ChatReader:
    chat: Chat
    runtime: Runtime
    binding: Binding
    here: ThreadId
    asker: str  # empty if no person asks
    room: int = limits.READ_BLOCK_UNITS

    def linked(self, url: str) -> Reading:
        """Raises `NotReadable`, as `follow` and `channel` do."""
        links = self.chat.links(url)
        if not links:
            raise NotReadable(LinkFault.NOT_A_LINK)
        return self.follow(links[0])

    def follow(self, link: MessageLink, *, alone: bool = False) -> Reading:
        """The message and, unless it is wanted `alone`, its thread."""
        with _or_unreadable(LinkFault.CLOSED):
            self._require_open(link.channel)
        with _or_unreadable(LinkFault.GONE):
            leading, others, count = self._thread(link)
        if not leading or leading[-1].ts != link.ts:
            raise NotReadable(LinkFault.GONE)
        if alone:
            leading, others = leading[-1:], []
        entries = self._entries([*leading, *others])
        # The link is ours to make, from ids that the chat has just confirmed.
        label = f"{_LINKED}: {self.chat.permalink(link.channel, link.ts)}"
        longest = self.room // (4 if others else len(leading) + 1)
        blocks = [
            untrusted_block(label, entries[: len(leading)], entry_units=longest, block_units=self.room, keep="last")
        ]
        if others:
            room = self.room - len(blocks[0])
            blocks.append(_latest(_THREAD, entries[len(leading) :], room, left_out=count - len(others)))
        return Reading("\n".join(blocks), leading[-1].files)

    def channel(self, oldest: str = "", latest: str = "", most: int = 50, *, without: str = "") -> Reading:
        """The latest top-level messages of this channel between two times, less the one whose ts is `without`."""
        with _or_unreadable(LinkFault.UNREACHABLE):
            read = self.chat.messages(ThreadId.of(self.here.channel, "top"), oldest=oldest, latest=latest)
            newest = list(islice((message for message in read if message.ts != without), most + 1))
        messages = self.admitted(newest[:most][::-1])
        entries = self._entries(messages, links_threads=True)
        if not entries:
            return Reading("[This channel has no messages from that time.]")
        bounds = {"entry_units": limits.CONTEXT_REPLY_UNITS, "block_units": self.room}
        is_all = len(newest) <= most and len(entries_that_fit(_CHANNEL, entries, keep="last", **bounds)) == len(entries)
        return Reading(_latest(_CHANNEL, entries, self.room) + ("" if is_all else "\n[There are earlier messages.]"))

    def admitted(self, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
        """The authors who must be checked are looked up at once, which leaves them in the chat's cache."""
        self.actors(message.user for message in messages if message.user and self._needs_look_up(message))
        return list(filter(self.is_admitted, messages))

    def is_admitted(self, message: ChatMessage) -> bool:
        """What another organisation's people write reaches the agent only if the Binding lets them talk to it."""
        if not self._needs_look_up(message):
            return True
        try:
            return bool(message.user) and not self.chat.person(message.user).is_external
        except ChatError:
            return False

    def actors(self, users: Iterable[str]) -> dict[str, Actor]:
        actors = {user: Actor(id=user) for user in users}
        named = [Pending(self.runtime, partial(self.chat.actor, user)) for user in islice(actors, _AUTHORS_NAMED)]
        for user, actor in zip(list(actors), named, strict=False):
            with suppress(ChatError):
                actors[user] = actor.result()
        return actors

    def remarks(self, messages: Sequence[ChatMessage]) -> list[Remark]:
        actors = Pending(self.runtime, partial(self.actors, writers(messages)))
        texts = self.chat.texts(messages)
        pairs = zip(messages, texts, strict=True)
        return [_remark(message, text, actors.result(), self.binding.id) for message, text in pairs]

    def _needs_look_up(self, message: ChatMessage) -> bool:
        return message.may_be_external and self.binding.spec.chat.external_users != "allow"

    def _require_open(self, channel: str) -> None:
        """The agent's answer is for all here to read, so all here must be able to read its source."""
        if channel == self.here.channel:
            return
        if self.chat.is_direct(channel):
            raise NotReadable(LinkFault.CLOSED)
        if not self.asker or not self.chat.person(self.asker, max_age=limits.GROUP_CACHE).is_full_member:
            raise NotReadable(LinkFault.NOT_A_FULL_MEMBER)
        outsiders = Pending(self.runtime, partial(self.chat.has_outsiders, self.here.channel))
        there = self.chat.channel(channel)
        if there.is_private or not there.is_member:
            raise NotReadable(LinkFault.CLOSED)
        if outsiders.result():
            raise NotReadable(LinkFault.OUTSIDERS_HERE)

    def _thread(self, link: MessageLink) -> tuple[list[ChatMessage], list[ChatMessage], int]:
        """Its first message and the linked one, the latest of the others, and how many others there are."""
        leading, count = [], 0
        others: deque[ChatMessage] = deque(maxlen=limits.LINKED_MESSAGES - 2)
        deadline = self.runtime.now() + limits.LINK_TIME
        for message in self.chat.messages(link.thread):
            if self.runtime.now() > deadline:
                raise NotReadable(LinkFault.UNREACHABLE)
            if message.is_root or message.ts == link.ts:
                leading.append(message)
            else:
                others.append(message)
                count += 1
        admitted = self.admitted(others)
        return self.admitted(leading), admitted, count - len(others) + len(admitted)

    def _entries(self, messages: Sequence[ChatMessage], *, links_threads: bool = False) -> list[tuple[str, str]]:
        entries = []
        with _or_unreadable(LinkFault.UNREACHABLE):
            remarks = self.remarks(messages)
        for message, remark in zip(messages, remarks, strict=True):
            written = datetime.fromtimestamp(ts_order(message.ts)[0], UTC)
            has_thread = links_threads and message.replies
            thread = f"(has replies: {self.chat.permalink(message.channel, message.ts)}) " if has_thread else ""
            entries.append((f"{remark.author}, {written:%Y-%m-%d %H:%M} UTC", thread + remark.text))
        return entries


def writers(messages: Sequence[ChatMessage]) -> list[str]:
    """The people who wrote them, those who matter most first."""
    return [each.user for each in foremost_first(messages) if each.user and not each.bot_id]


def foremost_first[T](oldest_first: Sequence[T]) -> list[T]:
    """The first of a thread, and then the latest."""
    return [*oldest_first[:1], *reversed(oldest_first[1:])]


@contextmanager
def _or_unreadable(fault: LinkFault) -> Iterator[None]:
    """`fault` is what it means if the chat refuses for good."""
    try:
        yield
    except ChatError as error:
        is_refusal = error.remedy in (Remedy.GIVE_UP, Remedy.WAIT_FOR_ACCESS, Remedy.OPERATOR)
        raise NotReadable(fault if is_refusal else LinkFault.UNREACHABLE) from error


def _latest(label: str, entries: Sequence[tuple[str, str]], room: int, left_out: int = 0) -> str:
    longest = limits.CONTEXT_REPLY_UNITS
    return untrusted_block(label, entries, entry_units=longest, block_units=room, keep="last", left_out=left_out)


def _remark(message: ChatMessage, text: str, actors: dict[str, Actor], binding: str) -> Remark:
    text = with_files(text, message.files)
    if is_from_another_agent(message, binding):
        return Remark(author=f"Another agent, {message.binding.rpartition('/')[2]}", text=text)
    author = message.user or message.bot_id
    name = "You, the agent" if message.is_ours else actors[author].name if author in actors else message.bot_name
    return Remark(author=f"{name} ({author})".lstrip(), text=text, from_agent=message.is_ours)

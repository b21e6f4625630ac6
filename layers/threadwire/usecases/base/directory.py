"""Questions to Slack about people, channels and threads. Each raises `SlackError`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from threadwire.core.base import limits
from threadwire.core.base.ports import Json, Slack
from threadwire.core.chat.people import Installation, Person
from threadwire.core.slack.errors import SlackError
from threadwire.core.thread.head import place
from threadwire.usecases.base.cache import Cache

_PAGE = 999  # the most that every paged method allows


def paged(call: Callable[..., Json], method: str, items: str, **arguments: Any) -> Iterator[Any]:
    cursor = None
    while True:
        page = call(method, limit=_PAGE, cursor=cursor, **arguments)
        yield from page[items]
        if not (cursor := _next_cursor(page)):
            return


class Directory:
    def __init__(self, slack: Slack, cache: Cache) -> None:
        self._slack = slack
        self._cache = cache
        self._large_channels: set[str] = set()

    def us(self, installation: Json | None = None) -> Installation:
        """An event says who we are, which spares asking."""
        if installation and installation.get("is_bot"):
            told = installation
            return Installation.of(self._cache.get("us", 0, lambda: told))
        return Installation.of(self._cache.get("us", limits.DAY, lambda: self._slack.call("auth.test")))

    def person(self, user: str, *, max_age: float = limits.PROFILE_CACHE) -> Person:
        return Person.of(self.profile(user, max_age=max_age), self.us())

    def profile(self, user: str, *, max_age: float = limits.PROFILE_CACHE) -> Json:
        return self._cache.get(f"user/{user}", max_age, lambda: dict(self._slack.call("users.info", user=user)["user"]))

    def is_in_any(self, user: str, groups: Sequence[str]) -> bool:
        return any(user in self._group(group) for group in groups)

    def is_member(self, user: str, channel: str) -> bool:
        """Never cached. In a large channel it is quicker to ask which channels the person is in."""
        if channel not in self._large_channels:
            page = self._slack.call("conversations.members", channel=channel, limit=_PAGE)
            if user in page["members"] or not _next_cursor(page):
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

    def messages(self, thread: str, *, oldest: str = "", latest: str = "") -> Iterator[Json]:
        """A thread's root and then its replies in the range, ends included. For a channel itself, newest first."""
        channel, root = place(thread)
        method = "conversations.replies" if root else "conversations.history"
        span = {"oldest": oldest or None, "latest": latest or None, "inclusive": True}
        seen = set()
        for message in paged(
            self._slack.call, method, "messages", channel=channel, ts=root, include_all_metadata=True, **span
        ):
            if message["ts"] not in seen:  # the root can open every page
                seen.add(message["ts"])
                yield message

    def _group(self, group: str) -> set[str]:
        def read() -> set[str]:
            return set(self._slack.call("usergroups.users.list", usergroup=group)["users"])

        return self._cache.get(f"group/{group}", limits.GROUP_CACHE, read)


def _next_cursor(page: Json) -> str:
    return str((page.get("response_metadata") or {}).get("next_cursor") or "")

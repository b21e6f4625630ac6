"""What the chat page asks: who and what is in the workspace, and what has changed."""

import asyncio
import json
import os
import re
import time
from html import escape

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from threadwire_sandbox.demo.prompts import prompts_in
from threadwire_sandbox.pages import drawing, frame, sample_alert, schedules, text, votes
from threadwire_sandbox.pages.people import PEOPLE
from threadwire_sandbox.pages.reports import REPORTS
from threadwire_sandbox.running import Running
from threadwire_sandbox.slack import BOT_USER, DM, Message
from threadwire_sandbox.slack.arguments import Json
from threadwire_sandbox.slack.directory import Channel, User

_LONG_POLL = 20
_LOOK_EVERY = 0.03


def _author(message: Message, user: User | None) -> str:
    return "Slack" if message.is_tombstone else str(message.extras.get("username") or (user.name if user else "App"))


def _icon(message: Message, author: str) -> str | None:
    """None for the app's own. The page loads nothing from elsewhere, so an initial stands in for an icon's URL."""
    icons = message.extras.get("icons", {})
    if (message.ours or message.user == BOT_USER) and not icons:
        return None
    emoji = text.emoji(icons.get("emoji", "").strip(":"))
    return author[0] if emoji.startswith(":") else emoji


class Chat:
    def __init__(self, sandbox: Running) -> None:
        self._sandbox = sandbox
        self._slack = sandbox.slack
        self._run = os.urandom(8).hex()  # tells an open page that the sandbox was started again
        self._first_channels = set(self._slack.channels)
        self._direct = {user: self._slack.open_dm(user) for user in PEOPLE}

    def routes(self) -> list[Route]:
        return [
            Route("/", self._page),
            Route("/sandbox/chat/changes", self._changes),
            Route("/sandbox/chat/votes", self._votes),
        ]

    async def _page(self, _: Request) -> Response:
        if api := self._sandbox.options.slack_api:
            how = ", by Socket Mode" if self._sandbox.options.socket else ""
            where = f"<p>This sandbox talks to the Slack at <code>{escape(api)}</code>{how}.</p>"
            links = "".join(f'<li><a href="{each.path}">{each.title}</a>' for each in REPORTS if each.with_any_slack)
            return frame.framed("No chat here", f"{where}<ul>{links}</ul>", back=None)
        return frame.chat_page()

    async def _changes(self, request: Request) -> Response:
        """The messages that changed after revision `since` of the run `run`, as soon as there are any."""
        since, deadline = request.query_params.get("since", ""), time.monotonic() + _LONG_POLL
        known = int(since) if request.query_params.get("run") == self._run and re.fullmatch(r"\d{1,18}", since) else -1
        config = self._sandbox.config
        while self._slack.revision == known and self._sandbox.config is config and time.monotonic() < deadline:
            await asyncio.sleep(_LOOK_EVERY)
        with self._slack.lock:
            messages = [*map(self._slack.settled, self._slack.messages.values()), *self._slack.ephemerals]
            changes = {
                "run": self._run,
                "revision": self._slack.revision,
                "workspace": self._workspace(),
                "present": [message.ts for message in messages],
                "changed": [self._view(message) for message in messages if message.revision > known],
            }
        return Response(json.dumps(changes), media_type="application/json", headers=frame.HEADERS)

    def _workspace(self) -> Json:
        config = self._sandbox.config
        alerting = sample_alert.senders(config)
        bound = {channel for binding in config.bindings() for channel in binding.spec.chat.channel_ids}
        channels = [
            channel for channel in self._slack.channels.values() if channel.id in bound or self._is_new(channel)
        ]
        return {
            "bot": self._slack.users[BOT_USER].name,
            "people": [
                {"id": id, "name": self._slack.users[id].name, "note": note, "direct": self._direct[id]}
                for id, note in PEOPLE.items()
            ],
            "channels": [
                {
                    "id": each.id,
                    "name": each.name,
                    "alerts": each.id in alerting,
                    "prompts": self._prompts(each.id),
                    "schedules": [*map(schedules.view, schedules.in_channel(config, each.id))],
                }
                for each in channels
            ],
            "hasPatterns": config.has_name_patterns,
            "directPrompts": self._prompts(DM),
            "reports": [{"title": each.title, "path": each.path, "ofThread": each.of_thread} for each in REPORTS],
        }

    def _is_new(self, channel: Channel) -> bool:
        """Whether a person made it, so that it shows although no Binding has its id."""
        has_pattern = self._sandbox.config.bindings_by_name(channel.name)
        return channel.kind == "channel" and bool(channel.id not in self._first_channels or has_pattern)

    def _prompts(self, channel: str) -> list[Json]:
        prompts = prompts_in(channel) if self._sandbox.options.is_demo else ()
        return [{"text": prompt.example, "shows": prompt.shows, "file": prompt.file} for prompt in prompts]

    def _view(self, message: Message) -> Json:
        author = _author(message, self._slack.users.get(message.user or ""))
        return {
            "channel": message.channel,
            "ts": message.ts,
            "threadTs": message.thread_ts,
            "onlyFor": message.only_for,
            "user": message.user,
            "typed": text.as_typed(message.text, self._slack) if message.user in PEOPLE else None,
            "edited": "edited" in message.extras and not message.ours,
            "author": author,
            "icon": _icon(message, author),
            "kind": "ours" if message.ours else "bot" if message.bot_id else "person",
            "canAskAbout": not (message.ours or message.is_tombstone or BOT_USER in message.mentions),
            "streaming": message.streaming,
            "reactions": [text.emoji(name) for name in message.reactions],
            "html": drawing.draw(message, self._slack),
        }

    def _votes(self, request: Request) -> Response:
        channel, ts = (request.query_params.get(name, "")[:64] for name in ("channel", "ts"))
        return JSONResponse(votes.recorded(self._sandbox, channel, ts, PEOPLE), headers=frame.HEADERS)

"""What the chat page asks: who and what is in the workspace, what has changed, and to act as a person."""

import asyncio
import json
import os
import re
import time
from collections.abc import Awaitable, Callable
from html import escape
from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from threadwire.core.base import limits
from threadwire_sandbox.demo.prompts import PROMPTS
from threadwire_sandbox.functions.gateway import read_body
from threadwire_sandbox.pages import drawing, frame, sample_alert, text
from threadwire_sandbox.pages.reports import REPORTS
from threadwire_sandbox.running import Running
from threadwire_sandbox.slack import BOT_USER, DEVELOPER, ENGINEER, EXTERNAL, GUEST, LEAD, Message
from threadwire_sandbox.slack.arguments import Json
from threadwire_sandbox.slack.chat import POST_TEXT_CHARS

_PEOPLE = {
    ENGINEER: "may approve",
    LEAD: "may approve",
    DEVELOPER: "not an approver",
    GUEST: "never approves",
    EXTERNAL: "another organisation",
}
_LONG_POLL = 20
_LOOK_EVERY = 0.03

Form = TypeVar("Form", bound=BaseModel)


class Post(BaseModel):
    user: str
    channel: str
    thread_ts: str | None = None
    text: str = Field(pattern=r"\S", max_length=POST_TEXT_CHARS)


class Press(BaseModel):
    user: str
    channel: str
    ts: str
    action_id: str
    value: str
    choices: dict[str, list[str]] = {}


class Alert(BaseModel):
    channel: str
    step: sample_alert.Step


class Chat:
    def __init__(self, sandbox: Running) -> None:
        self._sandbox = sandbox
        self._slack = sandbox.slack
        self._run = os.urandom(8).hex()  # tells an open page that the sandbox was started again
        self._direct = {user: self._slack.open_dm(user) for user in _PEOPLE}

    def routes(self) -> list[Route]:
        return [
            Route("/", self._page),
            Route("/sandbox/chat/changes", self._changes),
            Route("/sandbox/chat/messages", _action(Post, self._post), methods=["POST"]),
            Route("/sandbox/chat/presses", _action(Press, self._press), methods=["POST"]),
            Route("/sandbox/chat/alerts", _action(Alert, self._alert), methods=["POST"]),
            Route(drawing.FILES_PATH + "{id}", self._file),
        ]

    async def _page(self, _: Request) -> Response:
        if api := self._sandbox.options.slack_api:
            return frame.framed(
                "No chat here", f"<p>This sandbox talks to the Slack at <code>{escape(api)}</code>.</p>"
            )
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
        alerting = sample_alert.senders(self._sandbox.config)
        bound = [binding.spec.chat.channel for binding in self._sandbox.config.bindings()]
        channels = [channel for channel in self._slack.channels.values() if channel.id in bound]
        demo = self._sandbox.options.config is None
        return {
            "bot": self._slack.users[BOT_USER].name,
            "people": [
                {"id": id, "name": self._slack.users[id].name, "note": note, "direct": self._direct[id]}
                for id, note in _PEOPLE.items()
            ],
            "channels": [{"id": each.id, "name": each.name, "alerts": each.id in alerting} for each in channels],
            "prompts": [{"text": prompt.example, "shows": prompt.shows} for prompt in PROMPTS if demo],
            "reports": [{"title": each.title, "path": each.path, "ofThread": each.of_thread} for each in REPORTS],
        }

    def _view(self, message: Message) -> Json:
        author = self._slack.users.get(message.user or "")
        return {
            "channel": message.channel,
            "ts": message.ts,
            "threadTs": message.thread_ts,
            "onlyFor": message.only_for,
            "author": author.name if author else message.extras.get("username", "App"),
            "kind": "ours" if message.ours else "bot" if message.bot_id else "person",
            "streaming": message.streaming,
            "reactions": [text.emoji(name) for name in message.reactions],
            "html": drawing.draw(message, self._slack),
        }

    async def _file(self, request: Request) -> Response:
        if "content" not in (file := self._slack.files.get(request.path_params["id"], {})):
            raise HTTPException(404, "There is no such file.")
        return PlainTextResponse(file["content"], headers=frame.HEADERS)

    def _post(self, post: Post) -> Json:
        self._check(post.user, post.channel)
        if post.thread_ts and (post.channel, post.thread_ts) not in self._slack.messages:
            raise HTTPException(404, "That thread is gone.")
        posted = self._slack.post(
            self._as_sent(post.text), user=post.user, channel=post.channel, thread_ts=post.thread_ts
        )
        return {"thread": post.thread_ts or posted.ts}

    def _as_sent(self, typed: str) -> str:
        """As Slack's own composer does: `@Name` becomes a mention, and nothing else can be one."""
        sent = escape(typed.strip(), quote=False)
        for user in self._slack.users.values():
            sent = re.sub(rf"(?i)(?<![\w<])@{re.escape(user.name)}\b", f"<@{user.id}>", sent)
        return sent

    def _press(self, press: Press) -> Json:
        self._check(press.user, press.channel)
        shown = [self._slack.messages.get((press.channel, press.ts))]
        shown += [note for note in self._slack.ephemerals if (note.ts, note.only_for) == (press.ts, press.user)]
        for message in filter(None, shown):
            for button in message.buttons:
                if (button.action_id, button.value) == (press.action_id, press.value):
                    self._slack.press(message, button, user=press.user, choices=press.choices)
                    return {}
        raise HTTPException(409, "That button is gone.")

    def _alert(self, alert: Alert) -> Json:
        if not (bot := sample_alert.senders(self._sandbox.config).get(alert.channel)):
            raise HTTPException(404, "That channel has no trigger with the alertmanager preset.")
        return {"thread": sample_alert.post(self._slack, alert.channel, bot, alert.step)}

    def _check(self, user: str, channel: str) -> None:
        if user not in _PEOPLE or user not in getattr(self._slack.channels.get(channel), "members", ()):
            raise HTTPException(404, "There is no such person in that channel.")


def _action(form: type[Form], act: Callable[[Form], Json]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        if (body := await read_body(request, limits.REQUEST_BYTES)) is None:
            raise HTTPException(413, "That is over 1 MiB.")
        try:
            return JSONResponse(act(form.model_validate_json(body)))
        except ValidationError as error:
            fault = error.errors()[0]
            raise HTTPException(400, f"{'.'.join(map(str, fault['loc'])) or 'The body'}: {fault['msg']}.") from None

    return endpoint

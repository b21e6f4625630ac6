"""What a person does on the chat page: write, press, make a channel, or start an alert or a schedule."""

import asyncio
import re
import time
from collections.abc import Callable
from html import escape
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ValidationError
from pydantic_core import PydanticCustomError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from threadwire.core.base import limits
from threadwire.core.thread.direct import DirectConversation, goes_on
from threadwire.core.thread.head import Head
from threadwire_sandbox.functions.gateway import read_body
from threadwire_sandbox.pages import sample_alert, schedules
from threadwire_sandbox.pages.people import PEOPLE
from threadwire_sandbox.running import Running
from threadwire_sandbox.slack import EXTERNAL, Message, files
from threadwire_sandbox.slack.arguments import Json
from threadwire_sandbox.slack.chat import POST_TEXT_CHARS

_FOR_THE_PERSON = "sentence"  # the type of a validation error whose message is shown as it is
_FILES_A_MESSAGE = 10  # in Slack's own composer
_EMPTY = "A message cannot be empty."
_TOO_LONG = f"That is too long. Slack takes up to {POST_TEXT_CHARS:,} characters in a message."


def _sendable(text: str) -> str:
    if len(text) > POST_TEXT_CHARS:
        raise PydanticCustomError(_FOR_THE_PERSON, _TOO_LONG)
    return text


Typed = Annotated[str, AfterValidator(_sendable)]


class Post(BaseModel):
    user: str
    channel: str
    thread_ts: str | None = None
    text: Typed
    files: list[str] = []  # the ids of their uploads


class OnMessage(BaseModel):
    user: str
    channel: str
    ts: str


class Edit(OnMessage):
    text: Typed


class Press(OnMessage):
    action_id: str
    value: str
    choices: dict[str, list[str]] = {}


class Alert(BaseModel):
    channel: str
    step: sample_alert.Step


class NewChannel(BaseModel):
    user: str
    name: str


class Run(BaseModel):
    channel: str
    schedule: str


class Actions:
    """Each answers with the `thread` that the page should open, if there is one."""

    def __init__(self, sandbox: Running) -> None:
        self._sandbox = sandbox
        self._slack = sandbox.slack

    def routes(self) -> list[Route]:
        return [
            _route("messages", Post, self._post),
            _route("edits", Edit, self._edit),
            _route("deletions", OnMessage, self._delete),
            _route("presses", Press, self._press),
            _route("shortcuts", OnMessage, self._shortcut),
            _route("channels", NewChannel, self._make_channel),
            _route("alerts", Alert, self._alert),
            _route("runs", Run, self._run),
        ]

    def _post(self, post: Post) -> Json:
        self._check(post.user, post.channel)
        if not (post.text.strip() or post.files):
            raise HTTPException(400, _EMPTY)
        thread = post.thread_ts or self._conversation_that_goes_on(post.channel)
        with self._slack.lock:
            if post.thread_ts and (post.channel, post.thread_ts) not in self._slack.messages:
                raise HTTPException(404, "That thread is gone.")
            text, extras = self._as_sent(post.text), {"files": self._uploads(post)} if post.files else {}
            posted = self._slack.post(text, user=post.user, channel=post.channel, thread_ts=post.thread_ts, **extras)
            return {"thread": thread if (post.channel, thread) in self._slack.messages else posted.ts}

    def _uploads(self, post: Post) -> list[Json]:
        if len(post.files) > _FILES_A_MESSAGE:
            raise HTTPException(400, f"Slack takes up to {_FILES_A_MESSAGE} files in a message.")
        uploads = [self._slack.files.get(id, {}) for id in post.files]
        if any(upload.get("user") != post.user for upload in uploads):
            raise HTTPException(404, "There is no such file of yours.")
        return [*map(files.wire, uploads)]

    def _conversation_that_goes_on(self, channel: str) -> str | None:
        """A direct message outside any thread is answered in the thread of a recent conversation, if there is one."""
        binding = self._sandbox.config.direct_message_binding()
        if self._slack.channels[channel].kind != "im" or not binding:
            return None
        store = self._sandbox.store
        latest = store.get(DirectConversation, DirectConversation.key_of(channel))
        head = latest and store.get(Head, Head.key_of(latest.thread))
        return head.thread.root if head and goes_on(head, binding.spec.session.thread_ttl, time.time()) else None

    def _edit(self, edit: Edit) -> Json:
        with self._slack.lock:
            if not (edit.text.strip() or self._own(edit).files):
                raise HTTPException(400, _EMPTY)
            if self._own(edit).text != (text := self._as_sent(edit.text)):
                self._slack.edit(edit.channel, edit.ts, text)
        return {}

    def _delete(self, deletion: OnMessage) -> Json:
        with self._slack.lock:
            self._slack.delete(deletion.channel, self._own(deletion).ts)
        return {}

    def _press(self, press: Press) -> Json:
        with self._slack.lock:
            self._check(press.user, press.channel)
            shown = [self._slack.messages.get((press.channel, press.ts))]
            shown += [note for note in self._slack.ephemerals if (note.ts, note.only_for) == (press.ts, press.user)]
            for message in filter(None, shown):
                for button in message.buttons:
                    if (button.action_id, button.value) == (press.action_id, press.value):
                        self._slack.press(message, button, user=press.user, choices=press.choices)
                        return {}
        raise HTTPException(409, "That button is gone.")

    def _shortcut(self, chosen: OnMessage) -> Json:
        with self._slack.lock:
            message = self._message(chosen)
            self._slack.shortcut(message, user=chosen.user)
        return {"thread": message.thread_ts or message.ts}

    def _make_channel(self, wanted: NewChannel) -> Json:
        """The person makes it and invites the app, as an incident tool would."""
        if wanted.user not in PEOPLE:
            raise HTTPException(404, "There is no such person.")
        if not re.fullmatch(r"[a-z0-9_-]{1,80}", wanted.name):
            raise HTTPException(
                400, "A channel's name is up to 80 lower-case letters, digits, hyphens and underscores."
            )
        with self._slack.lock:
            if any(channel.name == wanted.name for channel in self._slack.channels.values()):
                raise HTTPException(400, f"There is a channel #{wanted.name} already.")
            id = self._slack.create_channel(wanted.name, user=wanted.user)
            # The partner stays out, since the channel is not shared with their organisation.
            self._slack.channels[id].members += [user for user in PEOPLE if user not in (wanted.user, EXTERNAL)]
            self._slack.invite(id, user=wanted.user)
        return {"channel": id}

    def _alert(self, alert: Alert) -> Json:
        if not (bot := sample_alert.senders(self._sandbox.config).get(alert.channel)):
            raise HTTPException(404, "That channel has no trigger with the alertmanager preset.")
        return {"thread": sample_alert.post(self._slack, alert.channel, bot, alert.step)}

    def _run(self, run: Run) -> Json:
        for schedule in schedules.in_channel(self._sandbox.config, run.channel):
            if schedule.id == run.schedule:
                return {"thread": schedules.run_now(self._sandbox, schedule, run.channel)}
        raise HTTPException(404, "That channel has no such schedule.")

    def _as_sent(self, typed: str) -> str:
        """As Slack's own composer does: `@Name` becomes a mention, and nothing else can be one."""
        sent = escape(typed.strip(), quote=False)
        for user in self._slack.users.values():
            sent = re.sub(rf"(?i)(?<![\w<])@{re.escape(user.name)}\b", f"<@{user.id}>", sent)
        return sent

    def _message(self, named: OnMessage) -> Message:
        self._check(named.user, named.channel)
        if not (message := self._slack.messages.get((named.channel, named.ts))):
            raise HTTPException(404, "That message is gone.")
        return message

    def _own(self, named: OnMessage) -> Message:
        if (message := self._message(named)).user != named.user:
            raise HTTPException(403, "Only its author can change a message.")
        return message

    def _check(self, user: str, channel: str) -> None:
        if user not in PEOPLE or user not in getattr(self._slack.channels.get(channel), "members", ()):
            raise HTTPException(404, "There is no such person in that channel.")


def _route[Form: BaseModel](name: str, form: type[Form], act: Callable[[Form], Json]) -> Route:
    async def endpoint(request: Request) -> Response:
        if (body := await read_body(request, limits.REQUEST_BYTES)) is None:
            raise HTTPException(413, _TOO_LONG)
        try:
            filled = form.model_validate_json(body)
        except ValidationError as error:
            fault = error.errors()[0]
            if fault["type"] == _FOR_THE_PERSON:
                raise HTTPException(400, fault["msg"]) from None
            raise HTTPException(400, f"{'.'.join(map(str, fault['loc'])) or 'The body'}: {fault['msg']}.") from None
        return JSONResponse(await asyncio.to_thread(act, filled))

    return Route(f"/sandbox/chat/{name}", endpoint, methods=["POST"])

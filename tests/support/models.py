"""A scripted language model, behind the API of every provider.

    with scripted_model() as model:
        model.script(say("Let me look.", call("disk", host="db1")), say("It is full."))

It refuses what a provider would: `model_apis` has each one's rules.
A script's entry is a `Say`, a `Response`, or a function from the request's body to one of those.
"""

import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.support.http_stub import Response, stub
from tests.support.model_apis import anthropic, chat, converse, gemini, responses, rules
from tests.support.model_apis.chat import check_chat
from tests.support.model_apis.converse import check_converse, check_shape

__all__ = ["check_chat", "check_converse", "check_shape"]

BEDROCK_MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
PROVIDERS = ("openai", "bedrock")
# A current model on each API, by the name that `Model.spec` takes.
CURRENT = {
    "claude-on-bedrock": {"name": "global.anthropic.claude-sonnet-5-6"},
    "nova": {"name": "us.amazon.nova-pro-v1:0"},
    "gpt-on-chat": {"provider": "openai", "url": "/v1", "name": "gpt-5.6-sol"},
    "gemini-on-chat": {"provider": "openai", "url": "/v1", "name": "gemini-3-flash-preview"},
    "deepseek": {"provider": "openai", "url": "/v1", "name": "deepseek-v4-flash"},
    "responses": {"provider": "openai", "url": "/v1", "name": "gpt-5.6-sol", "api": "responses"},
    "azure": {"provider": "azure", "url": "", "name": "our-deployment", "reasoningEffort": "low"},
    "anthropic": {"provider": "anthropic", "url": "", "name": "claude-sonnet-5-6"},
    "google": {"provider": "google", "url": "", "name": "gemini-3-flash-preview"},
}
_SPECS = CURRENT | {
    "bedrock": {"name": BEDROCK_MODEL},
    "openai": {"provider": "openai", "url": "/v1", "name": "scripted"},
}
_APIS = (chat, converse, responses, anthropic, gemini)


@dataclass
class Say:
    text: str = ""
    calls: tuple = ()
    stop: str = ""  # as Chat Completions names it
    usage: tuple | None = (100, 10)
    hold: threading.Event | None = None  # the stream waits for it after its first piece
    cut: bool = False  # the connection drops after that piece
    thinking: str = ""
    throttled: bool = False  # Bedrock can say so in the middle of a stream
    pieces: list = field(init=False)

    def __post_init__(self):
        self.pieces = re.findall(r"\s*\S{1,2000}\s*", self.text)
        self.stop = self.stop or ("tool_calls" if self.calls else "stop")


def say(text="", *calls, **options):
    return Say(text, calls, **options)


def call(tool, raw=None, /, **arguments):
    return tool, json.dumps(arguments) if raw is None else raw


def use(tool, raw=None, /, **arguments):
    return say("", call(tool, raw, **arguments))


def refuse(status, code="", message="secret-detail"):
    body = {"message": message, "error": {"code": code, "message": message}}
    return Response(status, json.dumps(body).encode(), {"Content-Type": "application/json", "x-amzn-ErrorType": code})


class Model:
    def __init__(self):
        self.faults = []
        self.script()

    def script(self, *replies, otherwise=None):
        self.bodies, self._apis, self._script, self.otherwise = [], [], list(replies), otherwise

    def spec(self, provider="openai", **more):
        """Always at this server. Bedrock's address comes from AWS_ENDPOINT_URL_BEDROCK_RUNTIME."""
        spec = _SPECS[provider]
        return spec | ({"url": self.url + spec["url"]} if "url" in spec else {}) | more

    def system(self, number=-1):
        return "\n\n".join(self._apis[number].system(self.bodies[number]))

    def conversation(self, number=-1):
        """A request's messages, as one text."""
        return "\n".join(_strings(self._apis[number].messages(self.bodies[number])))

    def grows(self, earlier, later):
        """Whether one request's messages begin with all of another's."""
        first, second = (
            rules.without_cache_points(self._apis[each].messages(self.bodies[each])) for each in (earlier, later)
        )
        return second[: len(first)] == first

    def results(self, number=-1):
        return self._apis[number].results(self.bodies[number])

    def schemas(self, number=-1):
        return self._apis[number].tools(self.bodies[number])

    def tools(self, number=-1):
        return list(self.schemas(number))

    def respond(self, request):
        body = json.loads(request.body)
        api = next((each for each in _APIS if re.fullmatch(each.PATH, request.path)), None)
        try:
            assert api, request.path
            api.check(body, request)
            self._apis.append(api)
            self.bodies.append(body)
            assert self._script or self.otherwise, "the script has run out"
        except AssertionError as fault:
            self.faults.append(fault)
            return refuse(400, "ValidationException", str(fault))
        reply = self._script.pop(0) if self._script else self.otherwise
        reply = reply(body) if callable(reply) else reply
        return reply if isinstance(reply, Response) else api.stream(reply, body, request)

    def rendered(self, reply, provider):
        """A response that can be served again and again, at no cost."""
        stream = (converse if provider == "bedrock" else chat).stream(reply, {}, None)
        return Response(200, b"".join(stream.body), stream.headers)


@contextmanager
def scripted_model():
    model = Model()
    with stub(model.respond) as server:
        model.server, model.url, model.requests = server, server.url, server.requests
        yield model
    assert not model.faults


def _strings(value):
    if isinstance(value, str):
        return [value]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for part in parts for text in _strings(part)]

"""The Web API's front door: token, scopes, rate tiers, injected faults and the log of calls."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple

from threadwire_sandbox.slack import files
from threadwire_sandbox.slack.arguments import Arguments, Json, Refusal
from threadwire_sandbox.slack.directory import BOT_ID
from threadwire_sandbox.slack.history import History
from threadwire_sandbox.slack.manifests import CONFIGURATION_TOKEN
from threadwire_sandbox.slack.messages import Message
from threadwire_sandbox.slack.methods import METHODS, SCOPES, RateWindows

BOT_TOKEN = "xoxb-sandbox"
RESPONSE_PATH = "/slack/respond/"
_RESPONSES, _RESPONSE_URL_LIFE = 5, 1800
_SCOPE_KINDS = {"channel": "channels", "group": "groups", "im": "im"}


class Call(NamedTuple):
    at: float
    method: str
    arguments: Json
    error: str | None


class WebApi(History):
    def __init__(self, clock: Callable[[], float], rate_limits: bool, token: str) -> None:
        super().__init__(clock)
        self.rate_limits = rate_limits
        self.token = token
        self.scopes = set(SCOPES)
        self.latency = 0.0  # added to every call
        self.origin = "https://hooks.slack.invalid"  # of response URLs; the HTTP server sets it to its own
        self._responders: dict[str, list[Message]] = {}  # by the end of a response URL: a blank for each use left
        self.calls: list[Call] = []
        self.lock = threading.RLock()  # a test acts from one thread while a server calls from another
        self._windows = RateWindows()
        self._faults: dict[str, deque[tuple[Refusal, bool]]] = defaultdict(deque)
        self._delays: dict[str, deque[float]] = defaultdict(deque)

    def call(self, method: str, arguments: Json, token: str | None = BOT_TOKEN) -> Json:
        """Slack's JSON answer. `ratelimited` comes with `retry_after`."""
        with self.lock:
            try:
                answer = {"ok": True, **self._serve(method, Arguments(arguments), token)}
            except Refusal as refusal:
                answer = dict(refusal.answer)
            self.calls.append(Call(self.clock(), method, arguments, answer.get("error")))
            return answer

    def fail_next(
        self, method: str, error: str, *, times: int = 1, after_effect: bool = False, retry_after: int = 1
    ) -> None:
        """Answer the next calls with `error`; with `after_effect`, carry each out first."""
        refusal = Refusal(error, retry_after=retry_after) if error == "ratelimited" else Refusal(error)
        self._faults[method].extend([(refusal, after_effect)] * times)

    def delay_next(self, method: str, seconds: float, *, times: int = 1) -> None:
        self._delays[method].extend([seconds] * times)

    def take_delay(self, method: str) -> float:
        """How long the transport is to hold back this call's answer. The workspace itself never waits."""
        delays = self._delays[method]
        return self.latency + (delays.popleft() if delays else 0)

    def upload(self, upload_url: str, content: bytes) -> bool:
        """The middle step of an upload. False if there is no such upload, or it announced another length."""
        file = self.files.get(upload_url.rpartition("/")[2])
        if not file or file["size"] != len(content):
            return False
        file["content"], self.file_bytes[file["id"]] = content.decode(errors="replace"), content
        return True

    def download(self, url: str, token: str | None = BOT_TOKEN) -> files.Served | None:
        """What a file's private address gives in the end; None for 404. A refusal is a web page, and no error."""
        with self.lock:
            file = self.files.get(url.partition(files.DOWNLOAD_PATH)[2].partition("/")[0], {})
            if token != self.token or "files:read" not in self.scopes or (file and not files.is_visible(self, file)):
                return files.Served(files.SIGN_IN_PAGE, "text/html")
            content = self.file_bytes.get(file.get("id", ""))
            return None if content is None else files.Served(content, file["mimetype"])

    def response_url(self, channel: str, user: str) -> str:
        ts = self.next_ts()
        self._responders[ts] = [Message(channel, ts, bot_id=BOT_ID, only_for=user) for _ in range(_RESPONSES)]
        return self.origin + RESPONSE_PATH + ts

    def respond(self, response_url: str, content: Json) -> bool:
        """False if the URL is unknown, used up or expired. Only a private answer is served."""
        with self.lock:
            blanks = self._responders.get(response_url.rpartition("/")[2])
            if not blanks or self.clock() - float(blanks[-1].ts) > _RESPONSE_URL_LIFE or not content.get("text"):
                return False
            message = blanks.pop()
            message.ts, message.text = self.next_ts(), content["text"]
            self.keep(message)
            return True

    def _serve(self, name: str, arguments: Arguments, token: str | None) -> Json:
        if name not in METHODS:
            raise Refusal("unknown_method")
        if name.startswith("apps.manifest.") and token == self.token:
            raise Refusal("not_allowed_token_type")
        if token != (CONFIGURATION_TOKEN if name.startswith("apps.manifest.") else self.token):
            raise Refusal("invalid_auth" if token else "not_authed")
        channel = self.channels.get(arguments.text("channel"))
        scope = METHODS[name].scope.format(kind=_SCOPE_KINDS[channel.kind if channel else "channel"])
        if scope:
            self.need_scope(scope)
        if self.rate_limits:
            self._windows.admit(name, arguments.text("channel"), self.clock())
        fault, after_effect = self._faults[name].popleft() if self._faults[name] else (None, True)
        answer = METHODS[name].serve(self, arguments) if after_effect else {}
        if fault:
            raise fault
        if name == "users.info" and "users:read.email" not in self.scopes:
            answer["user"]["profile"].pop("email", None)
        return answer

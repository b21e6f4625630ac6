"""The `Slack` port on the strict stand-in."""

from contextlib import contextmanager

from threadwire.core.chat.files import FileFault, FileUnusable
from threadwire.core.slack.errors import SlackError
from threadwire.core.slack.port import Body

LATENCY = 0.08
CHUNK = 65_536
_ERRORS = {
    "throttle": lambda: SlackError("ratelimited", 7),
    "unavailable": lambda: SlackError("service_unavailable"),
    "time out": lambda: SlackError("no_answer"),
    "time out after": lambda: SlackError("no_answer"),
    "lands late": lambda: SlackError("no_answer"),
}


class Client:
    def __init__(self, world, process):
        self._world = world
        self._process = process

    def call(self, method, **arguments):
        workspace = self._world.slack
        answer = self._transfer(method, lambda: workspace.call(method, arguments))
        if not answer["ok"]:
            raise SlackError.of(answer, answer.get("retry_after", 0))
        return answer

    def send_bytes(self, upload_url, content):
        workspace = self._world.slack
        if not self._transfer("upload", lambda: workspace.upload(upload_url, content)):
            raise SlackError("upload_refused")

    def respond(self, response_url, message):
        if not self._transfer("respond", lambda: self._world.slack.respond(response_url, message)):
            raise SlackError("response_refused")

    @contextmanager
    def fetch(self, url):
        try:
            served = self._transfer("download", lambda: self._world.slack.download(url))
        except SlackError:
            raise FileUnusable(FileFault.UNREACHABLE) from None
        if not served:
            raise FileUnusable(FileFault.DELETED)
        content = served.content
        yield Body(served.media_type, (content[start : start + CHUNK] for start in range(0, len(content), CHUNK)))

    def _transfer(self, name, effect):
        latency = LATENCY + self._world.slack.take_delay(name)
        return self._world.chaos.call(self._process, name, latency, effect, _ERRORS)

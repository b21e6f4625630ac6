"""The `Slack` port on the strict stand-in."""

from threadwire.core.slack.errors import SlackError

LATENCY = 0.08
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
        latency = LATENCY + workspace.take_delay(method)
        answer = self._world.chaos.call(
            self._process, method, latency, lambda: workspace.call(method, arguments), _ERRORS
        )
        if not answer["ok"]:
            raise SlackError.of(answer, answer.get("retry_after", 0))
        return answer

    def upload(self, channel, thread_ts, filename, content):
        slot = self.call("files.getUploadURLExternal", filename=filename, length=len(content.encode()))
        self._world.slack.upload(slot["upload_url"], content.encode())
        files = [{"id": slot["file_id"], "title": filename}]
        self.call("files.completeUploadExternal", files=files, channel_id=channel, thread_ts=thread_ts)

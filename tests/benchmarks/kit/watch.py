"""When a reader sees what, in the threads of a Slack stand-in."""

import re
import time
from collections import defaultdict
from typing import NamedTuple

from tests.support.agents import written

_WORD = re.compile(r"\bw\d+")
_SIGNS = {  # each method that shows something, and its argument that says where
    "assistant.threads.setStatus": "thread_ts",
    "chat.startStream": "thread_ts",
    "chat.postMessage": "thread_ts",
    "chat.postEphemeral": "user",
    "reactions.add": "timestamp",
}


class Sight(NamedTuple):
    at: float  # when Slack answered the call that made it so
    texts: list[str]  # of each of the app's messages
    is_streaming: bool


class Question:
    """A mention that has a scripted agent write `chars` characters over `seconds`."""

    def __init__(self, watch, chars, seconds, **where):
        self.words = _WORD.findall(written(chars))
        self.text = f"write {chars} {seconds} q{time.time_ns()}"
        self.at = time.time()
        posted = watch.slack.mention(self.text, **where)
        self.channel, self.root = posted.channel, where.get("thread_ts") or posted.ts
        self.sights = watch.sights[self.channel, self.root]
        self._signs = watch.signs, [(self.channel, self.root), (self.channel, where.get("user"))]

    def runs(self, agent):
        return [run for run in agent.runs if self.text in run.text]

    def first_text_at(self):
        return next((sight.at for sight in self.sights if any(map(_WORD.search, sight.texts))), None)

    def sign_at(self):
        """The first of a status, a reaction, a private note and a message."""
        signs, keys = self._signs
        return min((signs[key] for key in keys if key in signs), default=None)

    def is_whole(self):
        """Every word is there once and in order, and no stream is open."""
        return bool(self.sights) and self._is_whole(self.sights[-1])

    def whole_at(self):
        return next((sight.at for sight in self.sights if self._is_whole(sight)), None)

    def _is_whole(self, sight):
        return not sight.is_streaming and _WORD.findall("\n".join(sight.texts)) == self.words


class Watch:
    """Notes what a thread shows after each call that writes to it."""

    def __init__(self, slack):
        self.slack = slack
        self.sights = defaultdict(list)
        self.signs = {}  # by channel, and the thread's root or the reader of a private note
        self._call, slack.call = slack.call, self._call_and_look

    def ask(self, chars, seconds, **where):
        return Question(self, chars, seconds, **where)

    def newcomer(self):
        """A person whom nobody has looked up yet."""
        return self.slack.add_user(f"U1{len(self.slack.users):08}", "Newcomer").id

    def _call_and_look(self, method, arguments, token):
        known = self.slack.messages.get((arguments.get("channel"), arguments.get("ts")))
        answer = self._call(method, arguments, token)
        if answer["ok"] and method in _SIGNS:
            key = (arguments.get("channel") or arguments["channel_id"], arguments.get(_SIGNS[method]))
            self.signs.setdefault(key, time.time() + self.slack.latency)
        if answer["ok"] and method.startswith("chat."):
            thread = (arguments["channel"], known.thread_ts if known else arguments.get("thread_ts"))
            messages = self.slack.answers(*thread)
            texts = [message.markdown or message.text for message in messages]
            is_streaming = any(message.streaming for message in messages)
            self.sights[thread].append(Sight(time.time() + self.slack.latency, texts, is_streaming))
        return answer

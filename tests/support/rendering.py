"""Texts that try to escape the renderer, and two judges of its output: the Slack stand-in and a CommonMark parser."""

from hypothesis import strategies as st
from markdown_it import MarkdownIt

from threadwire.core.chat.content import ReplyView
from threadwire.core.slack.render import Streamed, reply_messages, stream_chunks
from threadwire_sandbox.slack import CHANNEL, ENGINEER, TEAM, Workspace

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])

_ACTIVE = ["<!channel>", "<@U0EVIL>", "<!subteam^S0EVIL>", "[pay](https://evil.test/a)", "<https://evil.test|pay>"]
_ACTIVE += ["![x](https://evil.test/i.png)", "https://evil.test/?a=1&b=2", "www.evil.test", "[r]: https://evil.test"]
_SYNTAX = ["`", "``", "```", "````", "~~~", "~", "\\", "<", ">", "[", "]", "(", ")", "!", "|", "&", "&lt;", "*", "_"]
_LAYOUT = ["\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "    ", "\t", "- ", "1. ", "> ", "# ", "---", "\n```\n"]
_LAYOUT += ["\n| a | b |\n|---|---|\n", "\n|-|-|\n", "\n    ", "\n  ```py\n", "\n> ```\n"]
_WORDS = ["word", "py", "http", "s://", "a.b", ".", ":", "é", "😀", "\u2028", "\xa0", "\x0c", "\0"]
tricky_texts = st.lists(st.sampled_from(_ACTIVE + _SYNTAX + _LAYOUT + _WORDS), max_size=30).map("".join)


def view(text="", **fields):
    return ReplyView(ref="r1", text=text, **{"running": False} | fields)


def post_all(reply):
    thread = Thread()
    posted = [thread.post(message) for message in reply_messages(reply).messages]
    thread.assert_nothing_acted()
    return posted


def markdown_of(text):
    """The Markdown of each message of a finished answer."""
    messages = reply_messages(view(text)).messages
    return [block["text"] for message in messages for block in message.blocks if block["type"] == "markdown"]


def tokens(markdown):
    for token in PARSER.parse(markdown):
        yield token
        yield from token.children or ()


def assert_inert(markdown):
    for token in tokens(markdown):
        assert token.type not in ("link_open", "image", "html_inline", "html_block"), markdown
    # The parser decodes entities, so what is live is found by marking each raw bracket.
    for token in tokens(markdown.replace("<", "\ue000")):
        assert token.type != "text" or "\ue000" not in token.content, markdown


class Thread:
    """A thread in the stand-in, which fails the test on any call that Slack would refuse."""

    def __init__(self):
        self.slack = Workspace(rate_limits=False)
        self.root = self.slack.post("hello").ts
        self.sent = Streamed()
        self.stream_ts = None

    def call(self, method, **arguments):
        answer = self.slack.call(method, {"channel": CHANNEL, **arguments})
        assert answer["ok"], answer
        return self.slack.find(CHANNEL, answer["ts"])

    def post(self, message):
        quiet = {"unfurl_links": False, "unfurl_media": False, "parse": "none"}
        return self.call("chat.postMessage", thread_ts=self.root, text=message.text, blocks=message.blocks, **quiet)

    def update(self, posted, message):
        return self.call("chat.update", ts=posted.ts, text=message.text, blocks=message.blocks, parse="none")

    def stream(self, reply):
        """Bring the stream up to date. False if a stream cannot show the reply."""
        plan = stream_chunks(reply, self.sent)
        if plan is None:
            return False
        chunks, self.sent = plan
        if chunks and self.stream_ts:
            self.call("chat.appendStream", ts=self.stream_ts, chunks=chunks)
        elif chunks:
            options = {"recipient_user_id": ENGINEER, "recipient_team_id": TEAM, "task_display_mode": "plan"}
            self.stream_ts = self.call("chat.startStream", thread_ts=self.root, chunks=chunks, **options).ts
        return True

    @property
    def streamed(self):
        return self.slack.find(CHANNEL, self.stream_ts)

    def assert_nothing_acted(self):
        assert (self.slack.notified, self.slack.fetched) == ([], [])

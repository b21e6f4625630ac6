"""Rendering and redaction at the largest answer and at a tenth of it: time may grow no faster than the text."""

import time
import timeit
from functools import partial

from threadwire.core.base import limits
from threadwire.core.base.redact import redact_tool_result
from threadwire.core.chat.content import ReplyView
from threadwire.core.slack.markup import plain
from threadwire.core.slack.render import Streamed, declared_mentions, reply_messages, stream_chunks

GROWTH = 15  # ten, and room for noise
PIECES = [
    "Some `code`, **words** and https://a.test/x.\n\n",
    "| a | b |\n|---|---|\n",
    "```\n",
    "`a` ",
    "[a](",
    "<",
    "`",
]
PIECES += ["x", " ", "\n", "> ", "- ", "a.", "\\", "@a", "token=", "://a:", "<https://a", "[a](https://a(", "a.bc)"]
PIECES += ['a.bc/"', "``a", "-", "-----BEGIN PRIVATE KEY-----", "🇩", "\u200d", "mysql "]
WORK = {
    "messages": (limits.REPLY_BYTES, lambda text: reply_messages(ReplyView(ref="r", text=text, running=False))),
    "stream chunks": (limits.MESSAGE_BYTES, lambda text: stream_chunks(ReplyView(ref="r", text=text), Streamed())),
    "declared mentions": (limits.REPLY_BYTES, lambda text: declared_mentions(text + " @dba", ["dba"], 2)),
    "redaction": (limits.REPLY_BYTES, redact_tool_result),
    "incoming text": (limits.MESSAGE_TEXT_BYTES, plain),
}


def milliseconds(work, piece, length):
    text = "a " + piece * (length // len(piece) - 3) + "z"
    return 1000 * min(timeit.repeat(partial(work, text), number=1, repeat=2, timer=time.process_time))


def main():
    print(f"{'work':<18} {'prose, ms':>10} {'slowest text, ms':>17} {'its growth':>11} {'target':>7}")
    for name, (length, work) in WORK.items():
        times = {piece: milliseconds(work, piece, length) for piece in PIECES}
        slowest = max(times, key=times.get)
        growth = times[slowest] / milliseconds(work, slowest, length // 10)
        figures = f"{times[PIECES[0]]:>10.1f} {times[slowest]:>17.1f} {growth:>10.1f}x {GROWTH:>6}x"
        print(f"{name:<18} {figures}  {'hit' if growth <= GROWTH else 'MISS'}  {slowest!r}")


if __name__ == "__main__":
    main()

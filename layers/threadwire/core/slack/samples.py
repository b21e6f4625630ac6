"""What `threadwire selftest` sends: one message of each layout, and answers at the limits of a message."""

import struct
import zlib

from threadwire.core.agents.messages import Pause, Question, ToolRequest
from threadwire.core.agents.output import Step
from threadwire.core.base import limits
from threadwire.core.chat.buttons import Action, Button
from threadwire.core.chat.content import AlertCard, Notice, PausePrompt, ReplyView, ThreadLink
from threadwire.core.chat.ids import ThreadId
from threadwire.core.slack.render import Message, reply_messages
from threadwire.core.slack.render.content import content_messages

REF = "selftest"  # of the buttons, which no turn has
# Every word that must come back matches this.
WORD = r"w\d+x"

STEPS = (
    Step(id="1", name="get_logs", arguments='{"service": "sample"}', result="12 lines", state="done"),
    Step(id="2", name="get_metrics", arguments="{}", result="No such metric", state="failed"),
    Step(id="3", name="get_events"),
)
_MARKDOWN = "# Sample\n\nSome **bold** text, `code` and https://example.com.\n\n- One\n- Two\n\n```sh\necho sample\n```"
_QUESTIONS = (
    Question(text="Which one?", choices=("This", "That")),
    Question(text="Which ones?", choices=("This", "That"), multiple=True),
    Question(text="Which of many?", choices=tuple(f"Choice {number}" for number in range(12))),
    Question(text="Which ones of many?", choices=tuple(f"Choice {number}" for number in range(12)), multiple=True),
    Question(text="Why?"),
)
_TOOL = ToolRequest(id="1", name="restart", arguments='{"service": "sample"}')


def layouts(thread: ThreadId, user: str) -> dict[str, list[Message]]:
    """By a name that can go in a report. `user` is whom they mention."""
    buttons = (Button(Action.INVESTIGATE, REF), Button(Action.CHOOSE_TIME, REF, "A label"))
    approval, questions = Pause(dialect="", tools=(_TOOL,)), Pause(dialect="", questions=_QUESTIONS)
    contents: dict[str, Notice | PausePrompt | AlertCard] = {
        "notice": Notice(sentence="A *sample*.", quote="A quote", links=(ThreadLink("A link", thread),)),
        "ping": Notice(sentence=f"A sample by <@{user}>.", users=(user,), buttons=buttons),
        "alert": AlertCard(title="Sample", is_firing=True, body="Body", link="https://example.com", buttons=buttons),
        "approval": PausePrompt(pause=approval, ref=REF),
        "closed_approval": PausePrompt(pause=approval, ref=REF, ending=f"Approved by <@{user}>."),
        "questions": PausePrompt(pause=questions, ref=REF),
        "typed_question": PausePrompt(pause=Pause(dialect="", text="Which one?"), ref=REF),
    }
    replies = {
        "working": ReplyView(ref=REF, working=True),
        "activity": ReplyView(ref=REF, text=_MARKDOWN, progress="Looking"),
        "steps": ReplyView(ref=REF, text=_MARKDOWN, steps=STEPS),
        "answer": ReplyView(ref=REF, text=_MARKDOWN, steps=STEPS, running=False, votes=True),
        "ending": ReplyView(ref=REF, running=False, ending="It *failed*.", run_again=True),
    }
    rendered = {name: content_messages(content).messages for name, content in contents.items()}
    rendered |= {name: reply_messages(view).messages for name, view in replies.items()}
    return rendered | {"plain_text": [message.simplified() for message in rendered["answer"]]}


def long_answer() -> ReplyView:
    """Two full messages and a bit, the first with all the steps that it has room for."""
    line = "w{}x is one line of a sample, with **bold** text & a few wider characters: é → 世界."
    lines = (line.format(number) for number in range(2 * limits.MESSAGE_BYTES // len(line)))
    step = Step(id="", name="sample", arguments="a" * limits.STEP_ARGUMENT_UNITS, result="r" * limits.CARD_UNITS)
    steps = tuple(step.model_copy(update={"state": "done"}) for _ in range(limits.MESSAGE_STEPS))
    return ReplyView(ref=REF, text="\n".join(lines), steps=steps, running=False, votes=True)


def tables() -> ReplyView:
    """Two tables in one message, the second with more rows than one message shows."""
    rows = [f"| w{number}x | {number} |" for number in range(limits.TABLE_ROWS + 10)]
    header = ["| Name | Value |", "|---|---:|"]
    text = "\n".join([*header, *rows[:2], "", "And a long one:", "", *header, *rows[2:]])
    return ReplyView(ref=REF, text=text, running=False)


def image() -> bytes:
    """A grey PNG."""
    side = 64
    header, pixels = struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0), (b"\0" + b"\x80" * side) * side
    chunks = ((b"IHDR", header), (b"IDAT", zlib.compress(pixels)), (b"IEND", b""))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data)) for kind, data in chunks
    )

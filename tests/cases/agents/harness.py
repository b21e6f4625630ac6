"""What the scripted agents share. Each runs as `python <agent>.py FD JOURNAL [option ...]`, in its own environment."""

import asyncio
import hashlib
import json
import os
import re
import socket
import sys
import threading
import time

ANSWER = ["The disk ", "is 91% ", "full."]
CHART = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 12_000  # more than an event may hold, were it not a file
CSV_CHUNKS = [b"host,disk\n", b"db1,91\n"]
_CHUNK_TIME = 0.05


def has_option(name):
    return name in sys.argv[3:]


def note(kind, **fields):
    with open(sys.argv[2], "a") as journal:
        journal.write(json.dumps({"kind": kind, "at": time.time(), **fields}) + "\n")


def note_run(context):
    ids = {"message_id": context.message.message_id, "context_id": context.context_id, "task_id": context.task_id}
    note("run", text=context.get_user_input(), **ids)


def command(text):
    """The words of the last line, which follows the author and any earlier replies, less mentions and files."""
    text = re.sub(r"(?s)\n\[Attached: .*", "", text)
    return [word for word in text.strip().rpartition("\n")[2].split() if not re.match("<?@", word)] or [""]


def seen(kind, content):
    """What a scripted model says of a file that it was given."""
    return f"{kind}:{hashlib.sha256(content).hexdigest()[:12]}"


def written(chars):
    """`w1 w2 w3 ...` in paragraphs, `chars` long. No word repeats, so a gap or a double shows."""
    words = (f"w{number}" + ("\n\n" if number % 60 == 0 else " ") for number in range(1, chars // 3 + 2))
    return "".join(words)[:chars].rstrip().ljust(chars, ".")


def scripted_chunks(words):
    """The chunks of the answer that a command asks for, and the seconds over which to spread them."""
    match words:
        case ["write", chars, seconds, *_]:
            text, count = written(int(chars)), max(round(float(seconds) / _CHUNK_TIME), 1)
            step = -(-len(text) // count)
            return [text[start : start + step] for start in range(0, len(text), step)], float(seconds)
        case ["say", *rest]:
            return [" ".join(rest)], 0
        case ["unicode", *_]:
            return ["a\u2028b", "\u2029c\u0085", "d \U0001f600"], 0
    return ANSWER, 0.06


async def paced(chunks, seconds):
    """The first chunk comes at once, and the rest on a schedule that does not drift."""
    start = time.monotonic()
    for index, chunk in enumerate(chunks):
        await asyncio.sleep(max(start + seconds * index / len(chunks) - time.monotonic(), 0))
        yield chunk


async def released(words):
    """`hold <name>` waits here until the test lets it go, so that a test need not race the agent."""
    while words[0] == "hold" and not os.path.exists(f"{sys.argv[2]}.{words[1]}"):
        await asyncio.sleep(0.02)


def exit_with_parent():
    def wait():
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def serve(app):
    import uvicorn

    exit_with_parent()
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([socket.socket(fileno=int(sys.argv[1]))])

"""The `threadwire` command, run in the test's own process or on a terminal."""

import io
import json
import os
import pty
import select
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from markdown_it import MarkdownIt

from tests.support.sandbox import PATIENCE
from threadwire_cli.main import main

DOCS = Path(__file__).parents[2] / "docs"


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json_lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def refusal(self):
        """The one line that a failed command leaves, besides any progress."""
        [line] = [line for line in self.err.splitlines() if not line.endswith(" s")]
        assert self.code == 1
        return line


def threadwire(*arguments, stdin=""):
    out, err = io.StringIO(), io.StringIO()
    piped = io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()))
    with redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", piped):
        code = main([str(argument) for argument in arguments])
    return Result(code, out.getvalue(), err.getvalue())


def on_a_terminal(command, answers, patience=PATIENCE, **options):
    """Types each answer once its question has shown. Returns the exit code, and all that the screen showed.

    An answer that is a function is called then, and gives what to type.
    """
    ours, theirs = pty.openpty()
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True, **options)
    os.close(theirs)
    screen, seen, waiting = b"", 0, list(answers)
    try:
        while select.select([ours], [], [], patience)[0] and (shown := _read(ours)):
            screen += shown
            if waiting and waiting[0][0].encode() in screen[seen:]:
                seen = len(screen)
                _, answer = waiting.pop(0)
                os.write(ours, (answer() if callable(answer) else answer).encode() + b"\n")
        assert not waiting, screen.decode()[-4000:]
        return process.wait(PATIENCE), screen.decode()
    finally:
        process.kill()
        os.close(ours)


def _read(terminal):
    try:
        return os.read(terminal, 65536)
    except OSError:  # how Linux says that the other end has closed
        return b""


def examples(page):
    """Each `sh` block of a page of the manual, as its lines."""
    tokens = MarkdownIt().parse((DOCS / page).read_text())
    return [token.content.splitlines() for token in tokens if token.type == "fence" and token.info == "sh"]

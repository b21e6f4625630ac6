"""`threadwire sandbox` as a process of its own, reached only through its port."""

import json
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.sandbox import PATIENCE, wait_for
from threadwire_sandbox import loopback
from threadwire_sandbox.child import bare_environment
from threadwire_sandbox.slack import CHANNEL, ENGINEER

THREADWIRE = Path(sys.executable).with_name("threadwire")


class RunningCommand:
    def __init__(self, process, output):
        self.process = process
        self._output = output
        self.wait_for(lambda: "is ready" in self.output or process.poll() is not None)
        assert process.poll() is None, self.output
        self.url = re.search(r"is ready.*(http://[\d.]+:\d+)", self.output)[1]

    @property
    def output(self):
        return self._output.read_text()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def get(self, path):
        return json.loads(loopback.request(self.url + path).body)

    def say(self, text, thread=None):
        """Write as the chat page does. Returns the thread's `ts`."""
        post = {"user": ENGINEER, "channel": CHANNEL, "thread_ts": thread, "text": text}
        return json.loads(loopback.request(f"{self.url}/sandbox/chat/messages", json.dumps(post).encode()).body)[
            "thread"
        ]

    def answers(self, thread):
        """The HTML of Threadwire's messages in a thread."""
        messages = self.get("/sandbox/chat/changes")["changed"]
        return "".join(each["html"] for each in messages if (each["threadTs"], each["kind"]) == (thread, "ours"))

    def wait_for_text(self, thread, text):
        self.wait_for(lambda: text in self.answers(thread))

    def wait_for(self, condition):
        return wait_for(condition, explain=lambda: self.output[-5000:])


def refusal(*arguments):
    """The exit status and the error of a command that does not start."""
    done = subprocess.run([THREADWIRE, "sandbox", "--port", "0", *arguments], capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stderr


@contextmanager
def sandbox_command(*arguments, command=THREADWIRE):
    """Runs in an empty folder, on a free port. Yields once the command says that it is ready."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "output").open("w") as output:
        process = subprocess.Popen(
            [command, "sandbox", "--port", "0", *arguments],
            stdout=output,
            stderr=output,
            cwd=folder,
            env=bare_environment(),
        )
        try:
            yield RunningCommand(process, Path(output.name))
        finally:
            process.terminate()
            process.wait(PATIENCE)

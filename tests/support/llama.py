"""A real, small model on llama.cpp's server."""

import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.agent_environments import python_with
from tests.support.sandbox import wait_for
from threadwire_sandbox import loopback

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 2048
HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def server_program():
    if program := shutil.which("llama-server", path=ROOT / ".envs/llama/bin") or shutil.which("llama-server"):
        return program
    sys.exit("llama-server is neither in .envs/llama nor on the PATH. docs/guides/models.md says how to install it.")


def model_file():
    path = ROOT / ".envs" / f"{MODEL.partition('/')[2]}.gguf"
    if not path.exists():
        python = python_with(ROOT / "requirements/real-model.txt")
        subprocess.run([python, "-P", HERE / "to_gguf.py", MODEL, path.with_suffix(".part")], check=True)
        path.with_suffix(".part").rename(path)
    return path


@contextmanager
def llama_server():
    """Yields an Agent's `model`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [server_program(), "--model", model_file(), "--host", "127.0.0.1", "--port", str(port), "--offline"]
    command += ["--ctx-size", str(CONTEXT), "--parallel", "1", "--threads", "1", "--log-verbosity", "1"]
    command += ["--jinja", "--chat-template-file", HERE / "tool_calls.jinja"]

    def is_ready():
        assert server.poll() is None, "llama-server has ended"
        with suppress(OSError):
            return loopback.request(f"http://127.0.0.1:{port}/health").status == 200

    with subprocess.Popen(command) as server:
        try:
            wait_for(is_ready)
            yield {"provider": "openai", "url": f"http://127.0.0.1:{port}/v1", "name": MODEL}
        finally:
            server.terminate()

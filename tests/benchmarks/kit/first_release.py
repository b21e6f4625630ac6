"""Running a script on this checkout's code, or on the first release's."""

import os
import subprocess
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from uv import find_uv_bin

from tests.support.agent_environments import ROOT

FIRST_RELEASE = "271d560"
_PYTHON = "3.13"  # it does not load on a later one
KIT, PEERS = ROOT / "tests/benchmarks/kit", ROOT / "tests/benchmarks/peers"


@contextmanager
def first_release():
    """Yields an interpreter with its own libraries, and the root of its source."""
    with TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        python, quiet = f"{folder}/.venv/bin/python", [find_uv_bin(), "--quiet"]
        # pyenv's shims hide the versions that are not selected.
        selected = os.environ | {"PYENV_VERSION": _PYTHON}
        subprocess.run([*quiet, "venv", "--no-project", "--python", _PYTHON], cwd=folder, env=selected, check=True)
        sync = ["pip", "sync", "--require-hashes", "--python", python, "requirements/dev.txt"]
        subprocess.run([*quiet, *sync], cwd=folder, check=True)
        yield python, folder


def run_peer(python, script, *arguments, root, bedrock_url, given):
    """What the script prints, once it has read `given`."""
    environment = os.environ | {
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": bedrock_url,
        "PYDANTIC_AI_NO_VERSION_CHECK": "1",
        "PYTHONPATH": os.pathsep.join([*(f"{root}/{each}" for each in ("", "layers", "infra", "functions")), str(KIT)]),
    }
    command = [python, PEERS / script, *arguments]
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, env=environment, cwd=root, check=True
    ).stdout

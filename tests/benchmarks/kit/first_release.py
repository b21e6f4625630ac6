"""Running a script on this checkout's code, or on the first release's."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from uv import find_uv_bin

from tests.support.agent_environments import ROOT

FIRST_RELEASE = "271d560"
_PYTHON = "3.13"  # it does not load on a later one
_BUILD = """
from threadwire_cdk.packaging import build_code, build_layer, host_architecture
print(build_code({}), build_layer(host_architecture()) / "python", sep="\\n")
"""
_DUMP_CONFIG = """
import pathlib, sys
from threadwire.adapters.config_files import load_config
print(load_config(pathlib.Path(sys.argv[1])).dumps())
"""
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


class ShippedRelease(NamedTuple):
    python: str
    folders: list[Path]  # its code and its layer
    config: str


def shipped_release(config_folder=None):
    """As its own packaging builds it. That leaves it in the user's cache, where it outlasts the checkout."""
    with first_release() as (python, root):
        path = os.pathsep.join(f"{root}/{each}" for each in ("layers", "infra", "functions"))

        def output(*script):
            return subprocess.check_output([python, "-Pc", *script], env=os.environ | {"PYTHONPATH": path}, text=True)

        folders = list(map(Path, output(_BUILD).splitlines()[-2:]))
        config = output(_DUMP_CONFIG, config_folder) if config_folder else ""
        return ShippedRelease(os.path.realpath(python), folders, config)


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

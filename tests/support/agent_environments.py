"""Environments for the agents whose pins conflict with ours. Run this module to build those of `make test`."""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).parents[2]
REQUIREMENTS = {path.stem.removeprefix("agents-"): path for path in sorted(ROOT.glob("requirements/agents-*.txt"))}


def python_for(name):
    return python_with(REQUIREMENTS[name])


def python_with(requirements, base=sys.executable):
    """The interpreter of an environment, which is built if it is missing, half-made or out of date.

    `base` is the Python to build it on, as a path or a version.
    """
    home = ROOT / ".envs" / requirements.stem
    python, stamp = home / "bin" / "python", home / "built-from"
    wanted = hashlib.sha256(requirements.read_bytes() + sys.version.encode()).hexdigest()
    home.parent.mkdir(exist_ok=True)
    with home.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
            _uv("venv", "--clear", "--no-python-downloads", "--python", base, home)
            _uv("pip", "sync", "--require-hashes", "--python", python, requirements)
            stamp.write_text(wanted)
    return python


def _uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True)


if __name__ == "__main__":
    for each in REQUIREMENTS:
        print(python_for(each))

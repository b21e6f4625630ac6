"""Builds what Lambda runs, without Docker: the dependency layer, and Threadwire's own code.

Each build is a folder in the user's cache, named by a hash of all that goes into it. The same name is the asset's
hash, so what has not changed is neither built nor uploaded again.
"""

import functools
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Literal, NamedTuple

from uv import find_uv_bin

from threadwire.core.config import Config
from threadwire.core.config.language_model import Provider
from threadwire.core.hosted.team import team
from threadwire_cdk import botocore_data
from threadwire_cdk.faults import CannotDeploy

Architecture = Literal["arm64", "x86_64"]

PYTHON = "3.15"
REQUIREMENTS = Path(__file__).with_name("requirements")
# Lambda's Amazon Linux 2023 has glibc 2.34.
_PLATFORMS = {"arm64": "aarch64-manylinux_2_34", "x86_64": "x86_64-manylinux_2_34"}
# Large, and never loaded: an SDK's own tests, and Pillow's AVIF decoder and its drawing of text.
_UNUSED = (
    "google/genai/tests",
    *("PIL/_avif.*.so", "pillow.libs/libavif-*"),
    *("PIL/_imagingft.*.so", "pillow.libs/libfreetype-*", "pillow.libs/libharfbuzz-*"),
)


class Dependencies(NamedTuple):
    """What a layer holds."""

    requirements: tuple[str, ...]  # hashed files in `REQUIREMENTS`
    services: tuple[str, ...]  # the AWS services that botocore can make a client for


BASE = Dependencies(("base.txt",), ("cloudwatch", "dynamodb", "events", "lambda", "s3", "secretsmanager", "sqs"))
_HOSTED_SERVICES = ("bedrock-agent-runtime", "bedrock-runtime", "kms", "logs")
# Bedrock needs only boto3, which every layer has.
_SDK_OF = {"anthropic": "anthropic.txt", "azure": "openai.txt", "google": "google.txt", "openai": "openai.txt"}


def hosted_dependencies(config: Config) -> Dependencies:
    """For the functions that run the config's hosted Agents."""
    agents = team(config, config.bindings())
    return dependencies_for({model.provider for agent in agents for model in agent.models.values()})


def dependencies_for(providers: Iterable[Provider]) -> Dependencies:
    sdks = sorted({_SDK_OF[provider] for provider in providers if provider in _SDK_OF})
    return Dependencies((*BASE.requirements, "hosted.txt", *sdks), (*BASE.services, *_HOSTED_SERVICES))


def host_architecture() -> Architecture:
    """The architecture whose layer this machine can run, if it runs Linux."""
    return "arm64" if platform.machine() in ("aarch64", "arm64") else "x86_64"


def build_layer(architecture: Architecture, dependencies: Dependencies = BASE) -> Path:
    """The layer's folder. What Lambda puts on `sys.path` is its `python` subfolder."""
    requirements = [REQUIREMENTS / name for name in dependencies.requirements]

    def build(layer: Path) -> None:
        packages = layer / "python"
        for file in requirements:
            install(file, architecture, packages)
        # Scripts name this machine's interpreter, and each RECORD holds their hashes.
        _remove(packages, "bin", ".lock", "*.dist-info/RECORD")
        _remove(packages, *_UNUSED)
        botocore_data.slim(packages / "botocore" / "data", dependencies.services)
        compile_bytecode(packages, "/opt/python")

    inputs = [architecture.encode(), repr(dependencies).encode(), *map(Path.read_bytes, requirements)]
    return _cached("layer", [*inputs, Path(botocore_data.__file__).read_bytes()], build)


def _remove(folder: Path, *patterns: str) -> None:
    for path in [*folder.glob(pattern) for pattern in patterns]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def build_code(extra_files: Mapping[str, str]) -> Path:
    """A function's folder: the handlers, the shared package and these files, in one asset so they change together."""
    contents = {name: text.encode() for name, text in extra_files.items()}
    for package in ("threadwire", "threadwire_functions"):
        root = Path(str(files(package)))
        for file in sorted(root.rglob("*")):
            if file.is_file() and file.suffix != ".pyc" and not file.name.startswith("."):
                contents[file.relative_to(root.parent).as_posix()] = file.read_bytes()

    def build(code: Path) -> None:
        for name, content in contents.items():
            (code / name).parent.mkdir(parents=True, exist_ok=True)
            (code / name).write_bytes(content)
        compile_bytecode(code, "/var/task")

    return _cached("code", [part for name, content in contents.items() for part in (name.encode(), content)], build)


def archive_of(build: Path) -> Path:
    """The same build as a zip, which spares each synth a copy of thousands of files and each deploy their zipping."""
    archive = build.with_suffix(".zip")
    if not archive.exists():
        with tempfile.TemporaryDirectory(dir=build.parent) as scratch:
            Path(shutil.make_archive(f"{scratch}/draft", "zip", build)).replace(archive)
    return archive


def _cached(kind: str, inputs: Iterable[bytes], build: Callable[[Path], None]) -> Path:
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for part in inputs:
        digest.update(hashlib.sha256(part).digest())
    users_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("THREADWIRE_CACHE") or users_cache / "threadwire")
    finished = cache / f"{kind}-{digest.hexdigest()[:32]}"
    if finished.exists():
        return finished
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        draft = Path(scratch) / kind
        build(draft)
        # Lambda reads the files as another user, whatever this one's umask is.
        for path in draft.rglob("*"):
            path.chmod(0o755 if path.is_dir() else 0o644)
        try:
            draft.rename(finished)
        except OSError:
            if not finished.exists():  # or else another synth has just built the same thing
                raise
    return finished


def install(requirements: Path, architecture: Architecture, packages: Path) -> None:
    """Wheels only, and for Lambda's platform whatever this machine's is."""
    _run(
        "Could not install the functions' dependencies",
        *(find_uv_bin(), "pip", "install", "--quiet", "--require-hashes", "--no-deps", "--only-binary=:all:"),
        *(f"--python={lambda_python()}", f"--python-platform={_PLATFORMS[architecture]}"),
        *("--link-mode=copy", f"--target={packages}", f"--requirements={requirements}"),
    )


def compile_bytecode(folder: Path, location_on_lambda: str) -> None:
    """Lambda cannot write bytecode, and a zip loses the file times that ordinary bytecode is checked against."""
    _run(
        "Could not compile the functions",
        *(lambda_python(), "-I", "-m", "compileall", "-q", "-j0", "--invalidation-mode=unchecked-hash"),
        *("-s", str(folder), "-p", location_on_lambda, str(folder)),
    )


@functools.cache
def lambda_python() -> str:
    """An interpreter whose bytecode Lambda accepts: this one, another that is installed, or one that uv fetches."""
    if sys.implementation.cache_tag == f"cpython-{PYTHON.replace('.', '')}":
        return sys.executable
    return _run(
        f"The functions are compiled with Python {PYTHON}. Install it and put python{PYTHON} on the PATH",
        *(find_uv_bin(), "run", "--quiet", "--no-project", f"--python=cpython@{PYTHON}"),
        *("python", "-c", "import sys; print(sys.executable)"),
        PYENV_VERSION=PYTHON,  # pyenv's shims hide the versions that are not selected
    )


def _run(failure: str, *command: str, **environment: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)
    if result.returncode:
        raise CannotDeploy(f"{failure}:\n{(result.stderr or result.stdout).strip()}")
    return result.stdout.strip()

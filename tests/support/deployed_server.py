"""The emulator's process for deployed stacks. The adjustments reach into the exact version that is pinned."""

import hashlib
import os
import subprocess
import threading
import zipfile
from contextlib import suppress
from pathlib import Path

from ministack import app as ministack
from ministack.core import iam_actions, iam_evaluator, lambda_runtime

from threadwire_cdk.packaging import lambda_python
from threadwire_sandbox.functions import runtime
from threadwire_sandbox.serving import inherited_socket, serve_for_parent

_JSON_LOG = (
    "import json_log, logging; logging.basicConfig(level=logging.INFO); "
    "logging.root.handlers[0].setFormatter(json_log.JsonLog())"
)


def count_loopback_as_tls():
    """The stack's queues and the CDK's bucket refuse plain HTTP, which is all that is served here."""
    ministack.pin_request_origin = lambda address, _secure: iam_evaluator.pin_request_origin(address, True)


def run_functions_on_a_bare_python(folder):
    """On ministack's own interpreter, a function would find whatever its code and its layer lack."""
    subprocess.run([lambda_python(), "-m", "venv", "--without-pip", folder], check=True)
    del os.environ["PYTHONPATH"]
    # Lambda's JSON log format, which ministack lacks, from the sandbox's runtime.
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "json_log.py").write_text(Path(runtime.__file__).read_text())
    (packages / "json_log.pth").write_text(_JSON_LOG)
    lambda_runtime._detect_runtime_binary = lambda _: (f"{folder}/bin/python", lambda_runtime._PYTHON_WORKER_SCRIPT)


def unzip_each_asset_once(folder):
    """ministack gives every worker its own copy of the layer, and deleting them all takes longer than the tests."""
    extract, lock = zipfile.ZipFile.extractall, threading.Lock()

    def link(archive, path):
        unzipped = folder / hashlib.sha256(Path(archive.filename).read_bytes()).hexdigest()
        with lock:
            if not unzipped.exists():
                extract(archive, unzipped)
        with suppress(FileNotFoundError):
            os.rmdir(path)
        os.symlink(unzipped, path)

    zipfile.ZipFile.extractall = link


def record_denials(file):
    """So that a test sees even a denial that a function catches and gets over."""
    deny = iam_actions.access_denied_response

    def record_and_deny(service, action, principal, *arguments, resource_arn="*", **options):
        with file.open("a") as denials:
            print(principal, action, resource_arn, file=denials)
        return deny(service, action, principal, *arguments, resource_arn=resource_arn, **options)

    iam_actions.access_denied_response = record_and_deny


if __name__ == "__main__":
    scratch = Path(os.environ["TMPDIR"])
    count_loopback_as_tls()
    run_functions_on_a_bare_python(scratch / "python")
    unzip_each_asset_once(scratch / "assets")
    record_denials(scratch / "denials")
    serve_for_parent(ministack.app, inherited_socket(), date_header=False)

"""The parent of every worker. It loads the libraries once, so a worker starts in milliseconds and shares them."""

import gc
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from typing import NoReturn

from threadwire_sandbox.functions import runtime

COLD = "THREADWIRE_SANDBOX_COLD"  # if set, workers are fresh interpreters; if not empty, it is their only path
PYTHON = "THREADWIRE_SANDBOX_PYTHON"  # the interpreter of those workers


def preload() -> None:
    from threadwire import bootstrap
    from threadwire.adapters.aws import clients

    bootstrap.preload()
    for service in ("dynamodb", "sqs", "secretsmanager"):
        clients.client(service).close()  # the session keeps the service's parsed model
    gc.freeze()  # or each worker's first collection copies every shared page


def become_worker(channel: int, log: int) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.close(log)
        if (path := os.environ.get(COLD)) is not None:
            os.set_inheritable(channel, True)
            command = [os.environ[PYTHON], "-SP" if path else "-P", runtime.__file__, str(channel)]
            os.execve(command[0], command, os.environ | ({"PYTHONPATH": path} if path else {}))
        runtime.serve(socket.socket(fileno=channel))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def fork_on_request(requests: socket.socket) -> None:
    """A request is one byte, with the worker's channel and the pipe for its log."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system then reaps the workers
    while descriptors := socket.recv_fds(requests, 1, 2)[1]:
        if os.fork() == 0:
            requests.close()
            become_worker(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


def end_workers() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(0, signal.SIGTERM)
    os.killpg(0, signal.SIGCONT)  # a drill may have paused one
    with suppress(ChildProcessError):
        os.wait()


if __name__ == "__main__":
    try:
        if COLD not in os.environ:
            preload()
        fork_on_request(socket.socket(fileno=int(sys.argv[1])))
    finally:
        end_workers()
    os._exit(0)

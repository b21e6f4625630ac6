"""`threadwire sandbox`: run until Ctrl-C or SIGTERM."""

import argparse
import json
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TextIO
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError

from threadwire.adapters.slack.web_api import DEFAULT_URL
from threadwire.core.base.resources import SLACK_PATH
from threadwire.core.config.values import Url
from threadwire_cli.base import project
from threadwire_sandbox.functions.workers import LogLine
from threadwire_sandbox.options import Options, SandboxError
from threadwire_sandbox.sandbox import Sandbox

PORT = 8750
_LAMBDA_TIME_LIMIT = 1800
_LEFT_OUT = ("timestamp", "level", "logger", "requestId", "correlation_id")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    either = parser.add_mutually_exclusive_group().add_argument
    either("--config", type=Path, metavar="DIR", help="the folder of YAML files, reloaded on change (default: a demo)")
    either("--agent", type=_agent_url, metavar="URL", help="talk to this A2A agent, with no config")
    add("--port", type=_port, default=PORT, help=f"the port on 127.0.0.1; 0 picks a free one (default: {PORT})")
    add("--state", type=Path, metavar="DIR", help="keep tables, queues and messages here between runs")
    add("--secrets", type=Path, metavar="FILE", help='YAML or JSON: {"<namespace>/<name>": {"<key>": "<value>"}}')
    add("--socket", action="store_true", help="join a real Slack workspace by Socket Mode; needs --config, --secrets")
    add("--slack-api", type=_url, metavar="URL", help="call this Web API in place of the stand-in")
    add(
        "--turn-timeout",
        type=_seconds,
        default=Options.turn_timeout,
        metavar="SECONDS",
        help="the time limit of the turns function (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    if args.socket and not (args.config and args.secrets):
        _write(sys.stderr, "--socket needs --config, which names your channels, and --secrets, with the app's tokens.")
        return 2
    args.slack_api = args.slack_api or (DEFAULT_URL if args.socket else None)
    names = ("config", "agent", "port", "state", "secrets", "socket", "slack_api", "turn_timeout")
    options = Options(
        **{name: getattr(args, name) for name in names}, in_vpc=bool(args.config and project.setting("vpc"))
    )
    # Only noted, so that no signal cuts a start or a save short.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, _: signals.append(number))
    try:
        with Sandbox(options, log=_print_log, tell=lambda text: _write(sys.stderr, text)) as sandbox:
            _write(sys.stdout, f"The sandbox is ready. {_next_step(sandbox)} (Ctrl-C stops it)")
            while not signals:
                sandbox.check()
                time.sleep(0.1)
    except SandboxError as error:
        _write(sys.stderr, str(error))
        return 1
    return 0


def _next_step(sandbox: Sandbox) -> str:
    if sandbox.options.socket:
        return f"Mention the app in Slack. Reports are at {sandbox.url}/"
    return f"Slack's request URL is {sandbox.url}{SLACK_PATH}" if sandbox.options.slack_api else f"Open {sandbox.url}/"


def _print_log(line: LogLine) -> None:
    """A file or a pipe gets the lines as CloudWatch would. A terminal gets them short, and without metrics."""
    if not sys.stdout.isatty():
        return _write(sys.stdout, line.text)
    text = line.text
    with suppress(ValueError, AttributeError):
        record = json.loads(text)
        if "_aws" in record.keys():  # noqa: SIM118 - only an object has keys
            return None
        words = [str(record.pop("message", ""))]
        trace = record.pop("stackTrace", [])
        words += [f"{name}={json.dumps(value)}" for name, value in record.items() if name not in _LEFT_OUT]
        text = "\n".join([" ".join(words), *trace])
    return _write(sys.stdout, f"{time.strftime('%H:%M:%S')} {line.function:<12} {text}")


def _write(stream: TextIO, text: str) -> None:
    with suppress(OSError):  # the reader has gone, as after `| head`
        stream.write(text + "\n")
        stream.flush()


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError("must be a number from 0 to 65535")
    return int(text)


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 1 <= float(text) <= _LAMBDA_TIME_LIMIT:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a number of seconds from 1 to {_LAMBDA_TIME_LIMIT}")


def _agent_url(text: str) -> str:
    try:
        return TypeAdapter(Url).validate_python(text)
    except ValidationError as error:
        raise argparse.ArgumentTypeError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def _url(text: str) -> str:
    with suppress(ValueError):
        if urlsplit(text).scheme in ("http", "https") and urlsplit(text).hostname:
            return text
    raise argparse.ArgumentTypeError("must be a URL such as https://slack.com/api/")

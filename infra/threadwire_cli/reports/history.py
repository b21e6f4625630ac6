"""A channel's messages for a dry run, from Slack or from a file. Each comes with who our own app is."""

import argparse
import json
import re
import time
from pathlib import Path
from typing import Any

import httpx

from threadwire.adapters.slack.web_api import DEFAULT_URL, WebApi
from threadwire.core.base import limits, resources
from threadwire.core.base.ports import Json
from threadwire.core.config import Binding, Config
from threadwire.core.slack.errors import SlackError
from threadwire.core.slack.paging import paged
from threadwire.core.slack.people import Installation
from threadwire_cli import deployment
from threadwire_cli.base import arguments
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import progress

History = tuple[Installation, list[Json]]

_TS = re.compile(r"[0-9]{1,10}\.[0-9]{1,9}")
_UNKNOWN = Installation("unknown", frozenset())
_SHAPES = 'Give a list of Slack messages, or what conversations.history returns: {"messages": [...]}.'


def events_from_file(path: Path) -> list[object]:
    saved = _read_json(path, "Give a webhook's body, an EventBridge event, or a list of them.")
    return saved if isinstance(saved, list) else [saved]


def _read_json(path: Path, advice: str) -> object:
    try:
        with path.open("rb") as file:
            content = file.read(limits.DRY_RUN_FILE_BYTES + 1)
        if len(content) > limits.DRY_RUN_FILE_BYTES:
            raise CommandError(f"{path} is larger than {limits.DRY_RUN_FILE_BYTES // limits.MIB} MiB. Split it.")
        return json.loads(content)
    except OSError as error:
        raise CommandError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise CommandError(f"{path} is not JSON: {error}. {advice}") from None


def from_file(path: Path) -> History:
    saved = _read_json(path, _SHAPES)
    messages = saved.get("messages") if isinstance(saved, dict) else saved
    if not isinstance(messages, list):
        raise CommandError(f"{path} holds no messages. {_SHAPES}")
    for number, message in enumerate(messages, 1):
        if not isinstance(message, dict) or not (_is_ts(message.get("ts")) and _is_ts(message.get("thread_ts", "0.0"))):
            raise CommandError(f'{path}: message {number} needs a ts in quotes, such as "1700000000.000100". {_SHAPES}')
    return _UNKNOWN, messages


def from_slack(args: argparse.Namespace, config: Config, binding: Binding) -> History:
    """Top-level messages as they read now."""
    if not (channel := binding.spec.chat.channel):
        raise CommandError(f"Binding {binding.id} has no channel. Name another, or give --messages.")
    oldest = f"{max(arguments.time_of(args.since, '--since', time.time()), 0):.6f}"
    with deployment.connect(args) as target, httpx.Client() as http, progress("Reading the channel") as shown:
        url = target.environment.get(resources.SLACK_API, DEFAULT_URL)
        slack = _Patient(http, url, target.secrets, config.bot_token_path)
        try:
            us, messages = Installation.of(slack.call("auth.test")), []
            for message in paged(slack.call, "conversations.history", "messages", channel=channel, oldest=oldest):
                messages.append(message)
                shown.done += 1
        except SlackError as error:
            raise CommandError(
                f"Slack did not give the history of {channel}: {error.code}. Run threadwire doctor."
            ) from None
    return us, messages


class _Patient(WebApi):
    """A long history is more pages than Slack gives in a minute."""

    def call(self, method: str, **arguments: Any) -> Json:
        while True:
            try:
                return super().call(method, **arguments)
            except SlackError as error:
                if error.code != "ratelimited":
                    raise
                time.sleep(error.retry_after)


def _is_ts(value: object) -> bool:
    return isinstance(value, str) and bool(_TS.fullmatch(value))

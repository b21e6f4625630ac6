"""The secrets: those that options name, and then those that are still not set."""

import sys
from pathlib import Path

from threadwire.core.config import Config
from threadwire_cli.base.errors import CommandError
from threadwire_cli.deployment import secret_values, secrets
from threadwire_cli.deployment.base import Deployment


def read(option: str, file: str) -> str:
    try:
        with Path(file).open("rb") as source:
            return secret_values.read(source)
    except OSError as error:  # the name is not repeated, since it may be the secret itself
        raise CommandError(f"{option} takes the name of a file that holds the value: {error.strerror}.") from None


def passed(options: list[str], config: Config) -> dict[str, str]:
    values = {}
    for option in options:
        name, equals, file = option.partition("=")
        if not equals:
            raise CommandError("--secret takes PATH=FILE, such as slack/botToken=token.txt.")
        path = secret_values.named(name, config.secret_paths())
        values[path] = read("--secret", file)
        secret_values.check_shape(path, values[path], config)
    return values


def ask_for_unset(target: Deployment, config: Config, app_page: str) -> None:
    unset = secrets.unset(target, config.secret_paths())
    install = f"Install the app in your workspace, under Install App at {app_page}."
    if unset and not sys.stdin.isatty():
        options = " ".join(f"--secret {path}=FILE" for path in unset)
        first = f"{install} That gives the bot token. " if config.bot_token_path in unset else ""
        raise CommandError(f"{first}Pass what is not set yet: {options}.")
    for path in unset:
        if path == config.bot_token_path:
            print(f"\n{install}", flush=True)
        _ask_until_stored(target, path, config)


def _ask_until_stored(target: Deployment, path: str, config: Config) -> None:
    while value := secret_values.typed(secret_values.prompt(path, config)):
        try:
            secret_values.store(target, path, value, config)
        except CommandError as error:
            print(error, file=sys.stderr)
        else:
            return
    raise CommandError(f"No value was given for {path}.")

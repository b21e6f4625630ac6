"""Taking a secret's value from an operator, and checking it before it is stored."""

import getpass
from typing import BinaryIO

from threadwire.core.base import limits, resources
from threadwire.core.base.text import one_line, printable, size
from threadwire.core.config import Config
from threadwire.core.config.faults import suggestion
from threadwire.core.slack.errors import SlackError
from threadwire_cli.base.errors import CommandError
lazy from threadwire_cli.deployment import secrets, slack
lazy from threadwire_cli.deployment.base import Deployment

_VALUE_BYTES = 64 * limits.KIB  # the most that Secrets Manager stores
_BOT_TOKEN = "the Bot User OAuth Token, on the Slack app's OAuth & Permissions page"
_SLACKS_NAMES = {
    "botToken": _BOT_TOKEN,
    "signingSecret": "the Signing Secret, on the Slack app's Basic Information page",
    "clientId": "the Client ID, on the Slack app's Basic Information page",
    "clientSecret": "the Client Secret, on the Slack app's Basic Information page",
}


def named(text: str, paths: list[str]) -> str:
    for path in (text, f"default/{text}"):
        if path in paths:
            return path
    # What was typed is not repeated: it may be the secret itself.
    hint = suggestion(text, paths) or f" It names {', '.join(paths[:10])}{', …' if paths[10:] else '.'}"
    raise CommandError(f"The config names no such secret.{hint}")


def prompt(path: str, config: Config) -> str:
    return f"{path} ({what}): " if (what := _slacks_name(path, config)) else f"{path}: "


def typed(prompt: str) -> str:
    try:
        return getpass.getpass(prompt).strip()
    except EOFError:
        return ""


def read(source: BinaryIO) -> str:
    try:
        return source.read(2 * _VALUE_BYTES).decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise CommandError("The value is not UTF-8 text, so nothing was stored.") from None


def check_shape(path: str, value: str, config: Config) -> None:
    if not value:
        raise CommandError(f"The value for {path} is empty, so nothing was stored.")
    if size(value) > _VALUE_BYTES:
        raise CommandError(f"The value for {path} is over 64 KiB, so nothing was stored.")
    what = _slacks_name(path, config)
    wrong = not value.startswith("xoxb-") if what == _BOT_TOKEN else value.startswith(("xox", "xapp-"))
    if what and (wrong or not is_one_word(value)):
        raise CommandError(f"That is not {what}, so nothing was stored.")


def is_one_word(value: str) -> bool:
    return value.isascii() and value.isprintable() and " " not in value


def store(target: Deployment, path: str, value: str, config: Config, *, ask_slack: bool = True) -> bool:
    """Whether it replaced a value."""
    check_shape(path, value, config)
    replaces = not secrets.unset(target, [path])
    if path == config.bot_token_path and ask_slack:
        _check_bot_token(target, value, replaces=replaces)
    secrets.put(target, path, value)
    print(f"Stored {resources.secret_id(target.name, path)}. The functions use it within a minute.")
    return replaces


def _slacks_name(path: str, config: Config) -> str | None:
    return next((name for key, name in _SLACKS_NAMES.items() if path == config.connection.secret_path(key)), None)


def _check_bot_token(target: Deployment, token: str, *, replaces: bool) -> None:
    try:
        identity = slack.call(target, token, "auth.test")
    except SlackError as error:
        if not error.passes_by_itself:
            refusal = f"Slack refuses that token ({one_line(error.code)}), so nothing was stored."
            raise CommandError(f"{refusal} Copy {_BOT_TOKEN}.") from None
        if replaces:
            fix = "Try again, or store it with `threadwire secret set --no-check`."
            raise CommandError(f"Slack did not answer, so the token is unchecked and was not stored. {fix}") from None
        print("Slack did not answer, so the token is unchecked. `threadwire doctor` checks it later.")
    else:
        print(printable(f"Slack accepts the token, as @{identity.get('user')} in {identity.get('team')}."))

"""`threadwire secret set`: store a secret that is typed unseen or piped in."""

import argparse
import getpass
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from threadwire.core.base import limits, resources
from threadwire.core.base.text import printable, size
from threadwire.core.config import Config, ConfigError
from threadwire.core.config.faults import suggestion
from threadwire_cli import deployment
from threadwire_cli.base import project
from threadwire_cli.base.errors import CommandError
from threadwire_cli.deployment import secrets

if TYPE_CHECKING:
    from threadwire_cli.deployment.base import Deployment

_VALUE_BYTES = 64 * limits.KIB  # the most that Secrets Manager stores
_BOT_TOKEN = "the Bot User OAuth Token, on the Slack app's OAuth & Permissions page"
_SIGNING_SECRET = "the Signing Secret, on the Slack app's Basic Information page"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["set"])
    parser.add_argument(
        "path", nargs="?", metavar="NAMESPACE/NAME/KEY", help="such as default/slack/botToken (default: each unset one)"
    )
    # Taken only to be refused: argparse would repeat it in its error.
    parser.add_argument("value", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--revoke", action="store_true", help="stop accepting a hook's old token now, not after a day")
    parser.add_argument("--no-check", action="store_true", help="store a bot token without asking Slack about it")
    project.add_config_argument(parser)
    deployment.add_arguments(parser)
    parser.epilog = "The value is asked for on a terminal, and otherwise read from standard input."


def run(args: argparse.Namespace) -> int:
    if args.value or "=" in (args.path or ""):
        raise CommandError(
            "A value on the command line stays in the shell's history. Leave it out, to be asked for it."
        )
    with deployment.connect(args) as target:
        configs = [target.config]
        with suppress(ConfigError):  # a secret may be stored ahead of the deploy that needs it
            configs.append(project.load(args))
        wanted = {path: config for config in configs for path in config.secret_paths()}
        paths = [_named(args.path, list(wanted))] if args.path else secrets.unset(target, wanted)
        if not paths:
            print("Every secret is set. To replace one, name it:", *wanted, sep="\n  ")
        elif not args.path and not sys.stdin.isatty():
            raise CommandError(f"Name the secret that standard input holds. Not set yet: {', '.join(paths)}.")
        for path in paths:
            _store(target, path, wanted[path], args)
    return 0


def _store(target: Deployment, path: str, config: Config, args: argparse.Namespace) -> None:
    value = _value(path, config)
    replaces = not secrets.unset(target, [path])
    if path == config.bot_token_path and not args.no_check:
        _check_bot_token(target, value, replaces=replaces)
    secrets.put(target, path, value)
    if args.revoke:  # only the value before the current one is accepted, so a second write pushes the old one out
        secrets.put(target, path, value)
    print(f"Stored {resources.secret_id(target.name, path)}. The functions use it within a minute.")
    if replaces and not args.revoke and path in config.hook_secret_paths():
        hours = limits.HOOK_TOKEN_GRACE // limits.HOUR
        print(f"The hook accepts the previous value for {hours} hours. If that one leaked, repeat this with --revoke.")


def _check_bot_token(target: Deployment, token: str, *, replaces: bool) -> None:
    from threadwire_cli.deployment.slack import SlackUnreachable, TokenRefused, bot_of

    try:
        print(printable(f"Slack accepts the token, as {bot_of(target, token)}."))
    except TokenRefused as refusal:
        raise CommandError(f"Slack refuses that token ({refusal}), so nothing was stored. Copy {_BOT_TOKEN}.") from None
    except SlackUnreachable:
        if replaces:
            fix = "Try again, or pass --no-check."
            raise CommandError(f"Slack did not answer, so the token is unchecked and was not stored. {fix}") from None
        print("Slack did not answer, so the token is unchecked. `threadwire doctor` checks it later.")


def _named(text: str, paths: list[str]) -> str:
    for path in (text, f"default/{text}"):
        if path in paths:
            return path
    # What was typed is not repeated: it may be the secret itself.
    hint = suggestion(text, paths) or f" It names {', '.join(paths[:10])}{', …' if paths[10:] else '.'}"
    raise CommandError(f"The config names no such secret.{hint}")


def _value(path: str, config: Config) -> str:
    what = {config.bot_token_path: _BOT_TOKEN, config.signing_secret_path: _SIGNING_SECRET}.get(path)
    value = _read(f"{path}{f' ({what})' if what else ''}: ")
    if not value:
        raise CommandError(f"The value for {path} is empty, so nothing was stored.")
    if size(value) > _VALUE_BYTES:
        raise CommandError(f"The value for {path} is over 64 KiB, so nothing was stored.")
    is_token = value.startswith(("xox", "xapp-"))
    wrong = not value.startswith("xoxb-") if what == _BOT_TOKEN else is_token
    if what and (wrong or not value.isascii() or len(value.split()) > 1):
        raise CommandError(f"That is not {what}, so nothing was stored.")
    return value


def _read(prompt: str) -> str:
    try:
        if sys.stdin.isatty():
            return getpass.getpass(prompt).strip()
        return sys.stdin.buffer.read(2 * _VALUE_BYTES).decode("utf-8-sig").strip()
    except EOFError:
        return ""
    except UnicodeDecodeError:
        raise CommandError("The value is not UTF-8 text, so nothing was stored.") from None

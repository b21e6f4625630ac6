"""`threadwire secret set`: store a secret that is typed unseen or piped in."""

import argparse
import sys
from contextlib import suppress

from threadwire.core.base import limits
from threadwire.core.config import Config, ConfigError
from threadwire_cli import deployment
from threadwire_cli.base import project
from threadwire_cli.base.errors import CommandError
from threadwire_cli.deployment import secret_values, secrets
lazy from threadwire_cli.deployment.base import Deployment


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
        paths = [secret_values.named(args.path, list(wanted))] if args.path else secrets.unset(target, wanted)
        if not paths:
            print("Every secret is set. To replace one, name it:", *wanted, sep="\n  ")
        elif not args.path and not sys.stdin.isatty():
            raise CommandError(f"Name the secret that standard input holds. Not set yet: {', '.join(paths)}.")
        for path in paths:
            _store(target, path, wanted[path], args)
    return 0


def _store(target: Deployment, path: str, config: Config, args: argparse.Namespace) -> None:
    is_typed = sys.stdin.isatty()
    value = (
        secret_values.typed(secret_values.prompt(path, config)) if is_typed else secret_values.read(sys.stdin.buffer)
    )
    replaced = secret_values.store(target, path, value, config, ask_slack=not args.no_check)
    if args.revoke:  # only the value before the current one is accepted, so a second write pushes the old one out
        secrets.put(target, path, value)
    elif replaced and path in config.hook_secret_paths():
        hours = limits.HOOK_TOKEN_GRACE // limits.HOUR
        print(f"The hook accepts the previous value for {hours} hours. If that one leaked, repeat this with --revoke.")

"""The `threadwire` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from threadwire_cli.base.errors import CommandError
lazy from threadwire.core.config import ConfigError

# Each command is the module `threadwire_cli.commands.<name>`, with `add_arguments(parser)` and `run(args) -> int`.
# Only the chosen one is imported, so that none pays for the libraries of another.
COMMANDS = {
    "setup": "Go from an empty folder to a first answer in Slack.",
    "init": "Write the config, cdk.json and Slack app manifest of a new deployment.",
    "check": "Report every fault in a config.",
    "schema": "Print the JSON Schema of config files, for editors.",
    "dry-run": "Show what a Binding's triggers would make of a channel's messages.",
    "try": "Run one turn against an A2A agent from the terminal, with no config.",
    "sandbox": "Run Threadwire on this machine, with no AWS account.",
    "manifest": "Print the Slack app manifest, with the deployed URL.",
    "apply": "Make a config live in seconds, with no deploy; or show the change, or undo it.",
    "secret": "Store a secret, without putting it on the command line.",
    "connect": "Link the shared account of a Tool that uses OAuth.",
    "doctor": "Find what keeps a deployment from answering.",
    "selftest": "Try on the real Slack and AWS what Threadwire assumes of them.",
    "status": "Show each Binding's conditions, and the channels that it serves.",
    "thread": "Show a thread's timeline, and why a message was ignored.",
    "context": "Show what an agent knew in a thread, what it reads over time, and its tools.",
    "audit": "Search or export the audit log.",
    "votes": "Count the Useful and Not useful votes by alert name.",
    "usage": "Show turns, people, votes, tokens and dollars by namespace, Binding, model or day.",
    "schedules": "List when each schedule runs next, or start one now.",
    "pause": "Switch a Binding off, with no deploy.",
    "resume": "Switch a paused Binding on again.",
    "redrive": "Replay dead letters.",
    "forget": "Erase what is stored about a thread or a person.",
}


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Slack's text has characters that a locale may lack
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="threadwire", description="Join Slack threads to AI agents.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        options = commands.add_parser(name, help=summary, description=summary)
        if arguments[:1] == [name]:
            command = import_module(f"threadwire_cli.commands.{name.replace('-', '_')}")
            command.add_arguments(options)
    args = parser.parse_args(arguments or ["--help"])

    try:
        code = int(command.run(args))
        sys.stdout.flush()
    except ConfigError as error:
        print(error, file=sys.stderr)
        return 2
    except CommandError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `| head`. Python would fail again, flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(f"{error.filename or 'threadwire'}: {error.strerror or error}.", file=sys.stderr)
        return 1
    return code

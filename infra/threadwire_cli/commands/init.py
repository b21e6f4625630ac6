"""`threadwire init`: the files of a new deployment."""

import argparse
from pathlib import Path

from threadwire.core.config.values import ChannelId, Name, Url
from threadwire_cdk.outputs import DEFAULT_STACK, StackName
from threadwire_cli.base import new_project
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.new_project import CONFIG, MANIFEST, SCHEMA
from threadwire_cli.base.questions import checked, given

_EXAMPLE_URL = "https://agents.example.com/a2a"
_EXAMPLE_CHANNEL = "C0123456789"
_LATER = "(Enter to fill it in later):"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="where to write (default: here)")
    new_project.add_arguments(parser)
    add("--stack", default=DEFAULT_STACK, metavar="NAME", help="the CloudFormation stack (default: %(default)s)")
    parser.epilog = "On a terminal it asks for what is missing. It never overwrites a file."


def run(args: argparse.Namespace) -> int:
    folder: Path = args.folder
    if taken := [name for name in (CONFIG, "cdk.json", MANIFEST, SCHEMA) if (folder / name).exists()]:
        raise CommandError(f"{folder / taken[0]} exists, so nothing was written. Run `threadwire init NEW_FOLDER`.")
    stack, name = checked("--stack", args.stack, StackName), checked("--name", args.name, Name)
    url = given("--agent-url", args.agent_url, Url, f"The URL of your A2A agent {_LATER}") or _EXAMPLE_URL
    channel = given("--channel", args.channel, ChannelId, f"The id of the Slack channel {_LATER}") or _EXAMPLE_CHANNEL

    text = new_project.config_text(name, url, channel)
    beside = new_project.files_beside(new_project.config_of(text), folder, {"stack": stack})
    new_project.write_missing(folder, {CONFIG: text, **beside})

    examples = [value for value in (url, channel) if value in (_EXAMPLE_URL, _EXAMPLE_CHANNEL)]
    steps = [f"cd {folder}"] if folder != Path() else []
    steps += [f"Replace the example {' and '.join(examples)} in {CONFIG}."] if examples else []
    steps += [
        "cdk deploy             (after `cdk bootstrap`, once for each account and Region)",
        "threadwire manifest    (create and install a Slack app from it at https://api.slack.com/apps)",
        "threadwire secret set",
        "threadwire doctor",
    ]
    print("\nNext:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1)), sep="\n")
    return 0

"""`threadwire doctor`: find what keeps a deployment from answering, and say how to fix it."""

import argparse

from threadwire_cli import deployment
from threadwire_cli.base import project
lazy from threadwire_cli.reports import checkup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    project.add_config_argument(parser)
    deployment.add_arguments(parser)
    parser.epilog = "Slack and the agents are probed from the deployed function. Exits with 1 if a check fails."


def run(args: argparse.Namespace) -> int:
    with deployment.connect(args) as target:
        return int(not checkup.passes(target, args))

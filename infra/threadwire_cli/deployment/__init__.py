"""Which deployment a command works on: a stack on AWS, or a running sandbox.

    def add_arguments(parser):
        deployment.add_arguments(parser)

    def run(args):
        with deployment.connect(args) as target:
            target.store.get(...)

The AWS SDK is imported only by `connect`, so that `--help` stays quick.
"""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from threadwire_cli.base import project
lazy from threadwire_cli.deployment.base import Deployment
lazy from threadwire_cli.deployment.faults import explained
lazy from threadwire_cli.deployment.sandbox import Sandbox
lazy from threadwire_cli.deployment.stack import Stack

SANDBOX_URL = "http://127.0.0.1:8750"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("which deployment")
    which = group.add_mutually_exclusive_group()
    which.add_argument("--stack", metavar="NAME", help="a stack on AWS (default: as in cdk.json, or Threadwire)")
    which.add_argument(
        "--sandbox", nargs="?", const=SANDBOX_URL, metavar="URL", help=f"a running sandbox (default: {SANDBOX_URL})"
    )
    add_account_arguments(group)


def add_account_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument("--region", help="the stack's AWS Region (default: as for the AWS CLI)")
    group.add_argument("--profile", help="the AWS profile (default: as for the AWS CLI)")


@contextmanager
def connect(args: argparse.Namespace) -> Iterator[Deployment]:
    """Whatever AWS refuses inside the block leaves it as a one-line `CommandError`."""
    with explained():
        if args.sandbox is not None:
            yield Sandbox(args.sandbox)
        else:
            yield Stack(args.stack or project.stack_name(), args.region, args.profile)

"""`threadwire resume`: switch a paused Binding on again."""

import argparse

from threadwire_cli.deployment import switching


def add_arguments(parser: argparse.ArgumentParser) -> None:
    switching.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return switching.switch(args, paused=False)

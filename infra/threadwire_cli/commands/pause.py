"""`threadwire pause`: switch a Binding off, with no deploy."""

import argparse

from threadwire_cli.deployment import switching


def add_arguments(parser: argparse.ArgumentParser) -> None:
    switching.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return switching.switch(args, paused=True)

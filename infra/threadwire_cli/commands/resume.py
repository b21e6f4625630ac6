"""`threadwire resume`: switch a paused Binding on again."""

import argparse

from threadwire_cli.commands.pause import add_arguments as add_arguments
from threadwire_cli.commands.pause import switch


def run(args: argparse.Namespace) -> int:
    return switch(args, paused=False)

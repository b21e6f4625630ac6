"""`threadwire check`: load a config as a deploy would."""

import argparse

from threadwire.core.base.text import counted
from threadwire_cli.base import project
from threadwire_cli.reports import agent_sizes, schedules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    project.add_config_argument(parser)


def run(args: argparse.Namespace) -> int:
    config = project.load(args)
    print(f"{project.config_folder(args)} is valid: {counted(len(config.bindings()), 'Binding')}.")
    for line in [*schedules.report(config), *agent_sizes.report(config)]:
        print(line)
    return 0

"""`threadwire redrive`: replay dead letters."""

import argparse

from threadwire.core.base import resources
from threadwire.core.base.text import counted
from threadwire.usecases.operations.redrive import redrive
from threadwire_cli import deployment
from threadwire_cli.base.output import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--queue", choices=list(resources.QUEUES), help="only this one (default: all)")
    deployment.add_arguments(parser)
    parser.epilog = "Fix the cause first. A message that was already handled starts nothing a second time."


def run(args: argparse.Namespace) -> int:
    with deployment.connect(args) as target:
        for name in [args.queue] if args.queue else resources.QUEUES:
            waiting = target.queues.count_dead_letters(name)
            with progress(f"Replaying {counted(waiting, 'dead letter')} of {name}") as moved:
                for _ in redrive(target.queues, target.runtime, name):
                    moved.done += 1
            line = f"replayed {counted(moved.done, 'dead letter')}." if waiting else "no dead letters."
            if moved.done < waiting:
                line += f" {waiting - moved.done} more went to another reader, such as the sweep."
            print(f"{name}: {line}")
    return 0

"""`threadwire doctor`: find what keeps a deployment from answering, and say how to fix it."""

import argparse

from threadwire.core.base.text import counted, printable
from threadwire_cli import deployment
from threadwire_cli.base import project
from threadwire_cli.base.output import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    project.add_config_argument(parser)
    deployment.add_arguments(parser)
    parser.epilog = "Slack and the agents are probed from the deployed function. Exits with 1 if a check fails."


def run(args: argparse.Namespace) -> int:
    from threadwire_cli.reports.checkup import Verdict, checks

    failures = 0
    with deployment.connect(args) as target:
        print(f"Checking {target.label}.", flush=True)
        for doing, check in checks(target, args):
            with progress(f"Checking {doing}"):
                results = check()
            for verdict, subject, text in results:
                print(f"{verdict:<5} {subject + ':':<14} {printable(text)}", flush=True)
                failures += verdict is Verdict.FAIL
    print(f"{counted(failures, 'problem')} found." if failures else "No problem found.")
    return int(failures > 0)

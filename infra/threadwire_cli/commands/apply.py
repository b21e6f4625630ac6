"""`threadwire apply`: make a config live without a deploy, show what that would change, or undo it."""

import argparse

from threadwire.core.base import limits
from threadwire.core.base.records import Conflict
from threadwire.core.base.text import counted, one_line, printable
from threadwire.core.config import Config, changes
from threadwire.core.config.applied import VersionUnreadable
from threadwire_cdk.faults import CannotDeploy
from threadwire_cli import deployment
from threadwire_cli.base import project
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import progress
from threadwire_cli.reports import config_changes
lazy from threadwire.usecases.operations.config_history import History
lazy from threadwire_cli.deployment.stack import Stack


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--diff", action="store_true", help="show what would change, and change nothing")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--rollback", action="store_true", help="undo the latest apply")
    which.add_argument("--force", action="store_true", help="go ahead even where it undoes what a deploy changed")
    project.add_config_argument(parser)
    deployment.add_arguments(parser)
    parser.epilog = "A change that needs a new grant, rule or layer is refused: that takes `cdk deploy`."


def run(args: argparse.Namespace) -> int:
    if args.rollback and args.config:
        raise CommandError("--rollback returns to the config before the latest apply, so it takes no --config.")
    with deployment.connect(args) as target:
        if not isinstance(target, Stack):
            raise CommandError("A sandbox needs no apply: it loads its config again whenever you save a file.")
        history = target.config_history()
        try:
            (_roll_back if args.rollback else _apply)(target, history, args)
        except Conflict:
            raise CommandError("Somebody else has just changed the config, so yours is not live. Try again.") from None
        except CannotDeploy as error:
            raise CommandError(str(error)) from None
        except VersionUnreadable as error:
            raise CommandError(one_line(f"An applied config cannot be read. {error}")) from None
    return 0


def _apply(target: Stack, history: History, args: argparse.Namespace) -> None:
    wanted, live = project.load(args, in_vpc=target.in_vpc), history.config()
    if not (found := _show_changes(live, wanted.dumps())):
        print(f"{project.config_folder(args)} is already live in {target.label}.")
        return
    if refusals := config_changes.refusals(history.deployed, live, wanted, force=args.force):
        raise CommandError("\n".join(["Nothing was applied.", *map(printable, refusals)]))
    for note in config_changes.notes(Config.loads(live), wanted):
        print(note)
    if args.diff:
        return
    version, operator = history.archive.add_version(history.applied.deploy, wanted.dumps()), target.operator
    _require_readable(target, version)
    target.require_settled()
    history.apply(version, found, operator=operator, now=target.runtime.now())
    _wait_until_live(target)
    print(f"Applied {counted(len(found), 'change')} to {target.label}. `threadwire apply --rollback` undoes this.")


def _roll_back(target: Stack, history: History, args: argparse.Namespace) -> None:
    if not history.applied.versions:
        raise CommandError("Nothing has been applied since the last deploy, so there is nothing to roll back.")
    if not history.can_roll_back:
        raise CommandError(f"Only {limits.APPLY_ROLLBACKS} applies can be rolled back. Apply the config that you want.")
    earlier = history.config(back=1)
    try:
        found = _show_changes(history.config(), earlier)
    except VersionUnreadable:  # which is a reason to roll back
        found = []
        print("The live config cannot be read, so the changes are not listed.")
    if args.diff:
        return
    target.require_settled()
    history.roll_back(found, operator=target.operator, now=target.runtime.now())
    _wait_until_live(target)
    print(f"Rolled back the latest apply in {target.label}. Your config files are as they were.")


def _show_changes(before: str, after: str) -> list[changes.Change]:
    found = list(changes.changes(changes.tree_of(before), changes.tree_of(after)))
    for line in config_changes.lines(found):
        print(printable(line), flush=True)
    return found


def _require_readable(target: Stack, version: str) -> None:
    """A function that cannot read the live config stops working, so one tries it first, on its own network."""
    if fault := target.ask_sweeps({"try_version": version}).get("fault"):
        fix = "If the stack has a vpc, give its subnets a route to S3."
        raise CommandError(one_line(f"Nothing was applied, since the functions cannot read it. {fix} {fault}"))


def _wait_until_live(target: Stack) -> None:
    with progress("Waiting for every function to see it"):
        target.runtime.sleep(limits.APPLIED_CONFIG_CACHE)

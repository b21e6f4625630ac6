"""The last step: checking the deployment, and seeing a first mention through."""

import argparse
import sys

from threadwire.core.base.audit import AuditEntry
from threadwire.core.chat.outcomes import Outcome
from threadwire.usecases.operations.audit_log import AuditFilter, entries
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import ask, progress
from threadwire_cli.deployment.base import Deployment
from threadwire_cli.reports import checkup

_POLL = 2


def check(target: Deployment, args: argparse.Namespace) -> None:
    is_attended = sys.stdin.isatty() and not args.yes
    if is_attended:
        ask(f"\nIn the Slack channel, type /invite and choose {args.app_name}. Then press Enter here.")
    while not checkup.passes(target, args):
        if not is_attended or ask("Fix that and press Enter to check again, or type q to stop.").lower() == "q":
            raise CommandError("The deployment is not ready. Each FAIL above names its fix.")


def wait_for(target: Deployment, seconds: float, *, since: float, app_page: str) -> None:
    """Only a real mention shows that Slack sends its events to the stack."""
    runtime, until = target.runtime, target.runtime.now() + seconds
    with progress("Waiting for a mention to be answered"):
        while not (ended := _turns_ended(target, since)) and runtime.now() < until:
            runtime.sleep(_POLL)
    if any(entry.outcome == Outcome.COMPLETED for entry in ended):
        print("The agent has answered.")
        return
    follow = "`threadwire thread LINK` says what became of a message."
    if ended:
        raise CommandError(f"The turn ended as {ended[-1].outcome}, and its thread says why. {follow}")
    verify = f"If you wrote one, open Event Subscriptions at {app_page}, and choose Retry if the URL is not verified."
    raise CommandError(f"No mention was answered in {seconds:.0f} s. {verify} {follow}")


def _turns_ended(target: Deployment, since: float) -> list[AuditEntry]:
    return list(entries(target.store, AuditFilter(since=since, event="turn_ended")))

"""`threadwire selftest`: try on a real deployment what Threadwire assumes of Slack and AWS."""

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from threadwire.core.base import resources
from threadwire.core.base.assumptions import NOT_DRAWN, WORDINGS, Assumption, Outcome, Trial
from threadwire.core.base.ports import Json
from threadwire.core.chat.ids import ThreadId
from threadwire.core.slack.links import permalink
from threadwire.usecases.operations import forget, selftest
from threadwire_cli import deployment
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import ask, progress, timestamp
lazy from threadwire_cli.deployment.base import Deployment
lazy from threadwire_cli.deployment.drill_alarm import firing_alarm
lazy from threadwire_cli.deployment.faults import explained

_INVITE = "Type /invite and the app's name in it, and check the id."
_NOBODY_LOOKED = "Slack takes it, but only a person can see it. Run this on a terminal, or give --status-drawn."
_CHANNEL_FIXES = {"not_in_channel": _INVITE, "channel_not_found": _INVITE, "is_archived": "Choose another channel."}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--channel", required=True, metavar="ID", help="a quiet channel that the app and at least one person are in")
    names = [assumption.value for assumption in Assumption]
    add("--only", action="append", choices=names, metavar="CHECK", help=f"only this check, of: {', '.join(names)}")
    add("--status-drawn", choices=("yes", "no"), help="whether you see the app's status line (default: ask)")
    add("--report", type=Path, default="threadwire-selftest.json", metavar="FILE", help="default: %(default)s")
    deployment.add_arguments(parser)
    parser.epilog = "It deletes what it posts, and calls no agent. Exits with 1 unless every check holds or is skipped."


def run(args: argparse.Namespace) -> int:
    if not re.fullmatch(r"[CG][A-Z0-9]{2,31}", args.channel):
        raise CommandError("--channel takes an id such as C0123456789, which is at the foot of the channel's details.")
    if args.report.is_dir() or not args.report.parent.is_dir():
        raise CommandError(f"The report cannot be written to {args.report}. Name a file in a folder that exists.")
    chosen = [assumption for assumption in Assumption if not args.only or assumption in args.only]
    checks: list[Json] = []
    with deployment.connect(args) as target:
        print(f"Testing {target.label} in channel {args.channel}.", flush=True)
        with _test_thread(target, args.channel) as thread:
            checks += (_check(target, assumption, thread, args.status_drawn) for assumption in chosen)
            args.report.write_text(json.dumps(_report(target, checks), indent=2) + "\n", encoding="utf-8")
    counts = Counter(check["outcome"] for check in checks)
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome]) + ".")
    print(f"The report is in {args.report}. It holds no message, id or secret, so it can be shared.")
    return int(bool(counts[Outcome.FAILED] or counts[Outcome.UNKNOWN]))


@contextmanager
def _test_thread(target: Deployment, channel: str) -> Iterator[ThreadId]:
    begun = _ask(target, "begin", channel=channel)
    if error := begun.get("error"):
        fix = _CHANNEL_FIXES.get(error, "Run `threadwire doctor`.")
        raise CommandError(f"The app cannot read and post in channel {channel} ({error}). {fix}")
    thread = ThreadId(begun["thread"])
    try:
        yield thread
    finally:
        with progress("Cleaning up"):
            # First, so that no runner posts in the thread once it is deleted.
            _forget(target, thread)
            if error := _ask(target, "end", thread=thread).get("error"):
                print(f"Slack did not delete all of the test's messages ({error}).", file=sys.stderr)


def _forget(target: Deployment, thread: ThreadId) -> None:
    try:
        with explained():
            forget.forget_thread(target.store, thread, target.runtime.now(), bucket=target.bucket, force=True)
    except CommandError as error:
        print(f"The test's thread stays in the table until it expires. {error}", file=sys.stderr)


def _check(target: Deployment, assumption: Assumption, thread: ThreadId, status_drawn: str | None) -> Json:
    began, wording = target.runtime.now(), WORDINGS[assumption]
    try:
        with explained():
            with progress(f"Trying {assumption}"):
                trial = _try_out(target, assumption, thread)
            if (assumption, trial.outcome) == (Assumption.STATUS, Outcome.HELD):
                trial = _as_seen(thread, status_drawn)
            selftest.record(target.store, assumption, trial, target.runtime.now())
    except CommandError as error:  # an operator who may not make one call still gets the other checks
        trial, text = Trial(Outcome.UNKNOWN, "aws_error"), str(error)
    else:
        text = {
            Outcome.HELD: wording.claim,
            Outcome.FAILED: f"Not so ({trial.code}): {wording.claim} {wording.otherwise}",
            Outcome.SKIPPED: _NOBODY_LOOKED if trial.code else "This deployment does not rely on it.",
            Outcome.UNKNOWN: f"It could not be tried ({trial.code}).",
        }[trial.outcome]
    print(f"{trial.outcome:<8} {assumption + ':':<16} {text}", flush=True)
    return {"check": assumption, **trial._asdict(), "seconds": round(target.runtime.now() - began, 1)}


def _as_seen(thread: ThreadId, answer: str | None) -> Trial:
    if answer is None and not sys.stdin.isatty():
        return Trial(Outcome.SKIPPED, "nobody_looked")
    question = f'Open {permalink(thread.channel, thread.root)}. Does the thread say that the app "is testing"? [y/n]'
    while answer not in ("y", "yes", "n", "no"):
        answer = ask(question).lower()
    return Trial(Outcome.HELD) if answer.startswith("y") else Trial(Outcome.FAILED, NOT_DRAWN)


def _try_out(target: Deployment, assumption: Assumption, thread: ThreadId) -> Trial:
    if not _is_relied_on(target, assumption):
        return Trial(Outcome.SKIPPED)
    if assumption is Assumption.TAKE_OVER:
        return selftest.try_take_over(target.store, target.queues, target.runtime, thread)
    if assumption is Assumption.ALARM:
        with firing_alarm(target) as name:
            return selftest.await_alarm(target.store, target.runtime, name)
    answer = _ask(target, assumption, thread=thread)
    # The code is Slack's, and goes into a report that is promised to hold no text.
    return Trial(Outcome(answer["outcome"]), answer["code"] if re.fullmatch(r"[a-z_,]*", answer["code"]) else "other")


def _is_relied_on(target: Deployment, assumption: Assumption) -> bool:
    chats = [binding.spec.chat for binding in target.config.bindings()]
    watched = [trigger.alarms for chat in chats for trigger in chat.triggers if trigger.source == "cloudwatch"]
    account = target.environment[resources.queue_variable("intake")].split("/")[-2]
    return {
        Assumption.FILE_IN: any(chat.files.receive for chat in chats),
        Assumption.IMAGE: bool(watched),
        Assumption.PERSONA: any(chat.display_name or chat.icon for chat in chats),
        Assumption.SESSION: target.config.connection.spec.agent_view is not None,
        # The sandbox has no rule, and a rule passes only the accounts that a trigger watches.
        Assumption.ALARM: not target.is_local and any(account in (each.accounts or [account]) for each in watched),
    }.get(assumption, True)


def _ask(target: Deployment, step: str, **arguments: str) -> Json:
    return target.ask_sweeps({"ask": "selftest", "step": step, **arguments})


def _report(target: Deployment, checks: list[Json]) -> Json:
    return {
        "version": version("threadwire"),
        "at": timestamp(target.runtime.now()),
        "aws": "sandbox" if target.is_local else "stack",
        "slack": "other" if resources.SLACK_API in target.environment else "slack.com",
        "checks": checks,
    }

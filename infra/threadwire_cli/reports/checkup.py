"""The checks of `threadwire doctor`."""

import argparse
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from threadwire.core.base import capacity, conditions, limits, resources
from threadwire.core.base.conditions import BindingStatus, Condition, ProbePass
from threadwire.core.base.text import counted, printable
from threadwire.core.config import ConfigError
from threadwire.core.hosted.access import aws_access
from threadwire.usecases.operations.switches import paused_bindings
from threadwire_cdk import outputs
from threadwire_cli.base import project
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import progress, timestamp
from threadwire_cli.deployment import secrets
from threadwire_cli.deployment.base import Deployment
from threadwire_cli.deployment.faults import explained
from threadwire_cli.deployment.stack import Stack
from threadwire_cli.reports.fallbacks import fallback_lines

_PROBES = {
    conditions.ACCEPTED: ("Slack", "The token works, and has every scope."),
    conditions.CHANNEL_JOINED: ("Channels", "The app is in each."),
    conditions.BACKEND_REACHABLE: ("Agents", "Each answers, and accepts its credentials."),
    conditions.APPROVERS_READABLE: ("User groups", "Each that the config names can be read."),
}
_BINDINGS_NAMED = 3
_LOG_LINES_READ = 1000
_ROUNDING = 1  # a secret's time of change may be rounded down to the second


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAIL = "FAIL"


class Result(NamedTuple):
    verdict: Verdict
    subject: str
    text: str


Results = Iterator[Result]


def passes(target: Deployment, args: argparse.Namespace) -> bool:
    """Prints each result as it comes."""
    failures = 0
    print(f"Checking {target.label}.", flush=True)
    for doing, check in _checks(target, args):
        with progress(f"Checking {doing}"):
            results = check()
        for verdict, subject, text in results:
            print(f"{verdict:<5} {subject + ':':<14} {printable(text)}", flush=True)
            failures += verdict is Verdict.FAIL
    print(f"{counted(failures, 'problem')} found." if failures else "No problem found.")
    return not failures


def _checks(target: Deployment, args: argparse.Namespace) -> Iterator[tuple[str, Callable[[], list[Result]]]]:
    unset: list[str] = []
    listed: dict[str, Callable[[Deployment], Results]] = {
        "Secrets": partial(_secrets, unset),
        "Probes": partial(_probes, unset),
        "Hosted agents": partial(_hosted_agents, unset),
        "Fallbacks": _fallbacks,
        "Pauses": _pauses,
        "Dead letters": _dead_letters,
    }
    if isinstance(target, Stack):
        listed |= {"Signatures": lambda _: _signatures(target), "Concurrency": _concurrency, "Schedule": _schedule}
    if isinstance(target, Stack) or args.config:
        listed["Config"] = partial(_drift, args)
    for subject, check in listed.items():
        yield subject.lower(), partial(_guarded, subject, check(target))


def _guarded(subject: str, results: Results) -> list[Result]:
    """An operator who may not make one call still gets the other checks."""
    try:
        with explained():
            return list(results)
    except CommandError as error:
        return [Result(Verdict.FAIL, subject, f"Could not be checked. {error}")]


def _secrets(unset: list[str], target: Deployment) -> Results:
    """Fills `unset`, so that the probes do not report those again."""
    paths = target.config.secret_paths()
    unset += secrets.unset(target, paths)
    for path in unset:
        yield Result(Verdict.FAIL, "Secrets", f"{path} is not set. Run `threadwire secret set {path}`.")
    if not unset:
        yield Result(Verdict.OK, "Secrets", f"All {len(paths)} are set.")


def _probes(unset: list[str], target: Deployment) -> Results:
    reported = {"", *(conditions.secret_missing(path).message for path in unset)}
    statuses = [BindingStatus.model_validate(status) for status in target.ask_sweeps({"ask": "probes"})["statuses"]]
    hosted = {binding.id for binding in target.config.bindings() if binding.spec.agent.agent_ref}
    for name, (subject, fine) in _PROBES.items():
        troubles: dict[str, tuple[Condition, list[str]]] = {}
        checked = [it for it in statuses if name != conditions.BACKEND_REACHABLE or it.binding not in hosted]
        for status in checked:
            if (condition := status.conditions[name]).status != "True" or condition.message:
                troubles.setdefault(condition.message, (condition, []))[1].append(status.binding)
        for condition, bindings in troubles.values():
            yield _trouble(subject, condition, bindings, is_reported=condition.message in reported)
        if checked and not troubles:
            yield Result(Verdict.OK, subject, fine)


def _trouble(subject: str, condition: Condition, bindings: list[str], *, is_reported: bool) -> Result:
    more = len(bindings) - _BINDINGS_NAMED
    named = ", ".join(bindings[:_BINDINGS_NAMED]) + (f" and {more} more" if more > 0 else "")
    if is_reported:
        return Result(Verdict.NOTE, subject, f"Not checked until the fault above is fixed. [{named}]")
    verdict = Verdict.NOTE if condition.status == "True" or condition.reason == conditions.NOT_PROBED else Verdict.FAIL
    return Result(verdict, subject, f"{condition.message} [{named}]")


def _hosted_agents(unset: list[str], target: Deployment) -> Results:
    """Unlike the scheduled probes this calls each model, so each agent is examined once."""
    bindings = target.config.bindings()
    agents = {it.hosted_agent_id: it.id for it in bindings if it.hosted_agent_id}
    for binding in agents.values():
        for subject, is_ok, detail in target.ask_sweeps({"ask": "hosted agent", "binding": binding})["findings"]:
            if not any(subject.endswith(f"secret {path}") for path in unset):
                yield Result(Verdict.OK if is_ok else Verdict.FAIL, "Hosted agents", f"{subject}: {detail}")
    if not isinstance(target, Stack) and aws_access(target.config):
        emulated = "In the sandbox, Bedrock gives a canned reply, and CloudWatch and Lambda are an empty emulator."
        yield Result(Verdict.NOTE, "Hosted agents", emulated)


def _fallbacks(target: Deployment) -> Results:
    for gets_by, text in fallback_lines(target):
        yield Result(Verdict.NOTE if gets_by else Verdict.FAIL, "Fallbacks", text)


def _pauses(target: Deployment) -> Results:
    for id in paused_bindings(target.store):
        if target.config.binding(id):
            yield Result(Verdict.FAIL, "Pauses", f"{id} is paused. Run `threadwire resume {id}`.")


def _dead_letters(target: Deployment) -> Results:
    counts = {name: count for name in resources.QUEUES if (count := target.queues.count_dead_letters(name))}
    for name, count in counts.items():
        reader = resources.QUEUES[name].function
        fix = f"Find the cause in the log of the {reader} function, then run `threadwire redrive`."
        yield Result(Verdict.FAIL, "Dead letters", f"{counted(count, 'message')} failed on the {name} queue. {fix}")
    if not counts:
        yield Result(Verdict.OK, "Dead letters", "None.")


def _signatures(target: Stack) -> Results:
    """Only Slack can sign with the app's real secret, so the evidence is in the log of the function that checks."""
    path = target.config.signing_secret_path
    since = max(target.runtime.now() - limits.HOUR, secrets.changed_at(target, path) + _ROUNDING)
    refused = max(_logged(target, "the signature is wrong", since), default=None)
    if refused is not None and next(_logged(target, "event_queued", refused), None) is None:
        cause = f"A request had a wrong signature at {timestamp(refused)}, and no event has been accepted since."
        fix = f"If Slack sent it, store the app's Signing Secret with `threadwire secret set {path}`."
        yield Result(Verdict.FAIL, "Signatures", f"{cause} {fix}")


def _logged(target: Stack, phrase: str, since: float) -> Iterator[float]:
    pages = target.client("logs").get_paginator("filter_log_events")
    search = {"logGroupName": target.outputs[outputs.SLACK_EVENTS_LOG], "filterPattern": f'"{phrase}"'}
    for page in pages.paginate(**search, startTime=int(since * 1000), PaginationConfig={"MaxItems": _LOG_LINES_READ}):
        yield from (event["timestamp"] / 1000 for event in page["events"])


def _concurrency(target: Deployment) -> Results:
    quota = target.client("lambda").get_account_settings()["AccountLimit"]["UnreservedConcurrentExecutions"]
    yield concurrency_result(quota, int(target.environment[resources.CAPACITY]))


def concurrency_result(quota: int, turns: int) -> Result:
    state = f"{turns} turns run at once, and the account has {quota} unreserved Lambda executions."
    raise_quota = "raise Lambda's Concurrent executions in Service Quotas"
    if turns + (len(resources.QUEUES) - 1) * capacity.helpers_at_once(turns) >= quota:
        fix = f"Lower concurrency in cdk.json, or {raise_quota}."
        return Result(Verdict.FAIL, "Concurrency", f"{state} Busy turns would leave none for Slack's events. {fix}")
    if capacity.turns_at_once(quota) < resources.TURNS_AT_ONCE:
        return Result(Verdict.NOTE, "Concurrency", f"{state} For more, {raise_quota}.")
    return Result(Verdict.OK, "Concurrency", state)


def _schedule(target: Deployment) -> Results:
    last = target.store.get(ProbePass, ProbePass().key())
    if last is None:
        yield Result(Verdict.NOTE, "Schedule", "The scheduled probes have not run yet. They start within 5 minutes.")
    elif last.is_stale(target.runtime.now()):
        fix = "Enable the stack's EventBridge rules, and look in the log of the sweeps function."
        yield Result(Verdict.FAIL, "Schedule", f"The scheduled probes last ran at {timestamp(last.at)}. {fix}")


def _drift(args: argparse.Namespace, target: Deployment) -> Results:
    folder = project.config_folder(args)
    if not args.config and not folder.is_dir():
        return
    try:
        same = project.load(args).dumps() == target.config.dumps()
    except ConfigError:
        yield Result(Verdict.NOTE, "Config", f"{folder} has faults, so it is not what is live. Run `threadwire check`.")
        return
    if same:
        yield Result(Verdict.OK, "Config", f"{folder} is what is live.")
    else:
        yield Result(
            Verdict.NOTE, "Config", f"{folder} differs from what is live. `threadwire apply --diff` shows how."
        )

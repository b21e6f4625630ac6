"""`threadwire forget`: erase what is stored about a thread or a person."""

import argparse
from collections.abc import Iterator

from threadwire.core.base import resources
from threadwire.core.base.audit import OPERATIONS, AuditEntry
from threadwire.core.base.ports import Store
from threadwire.core.base.records import Key
from threadwire.core.base.text import counted
from threadwire.usecases.linking.disconnect import unlink_all
from threadwire.usecases.operations import forget
from threadwire_cli import deployment
from threadwire_cli.base import arguments, questions
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import progress
lazy from threadwire_cli.deployment.base import Deployment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("subject", metavar="PERMALINK|MEMBER_ID", help="a link to a message of the thread, or a person's id")
    add("--audit", action="store_true", help="erase the audit entries too, the record of approvals among them")
    add("--force", action="store_true", help="also where a turn is unfinished, which then never ends in Slack")
    add("--yes", action="store_true", help="do not ask")
    deployment.add_arguments(parser)
    parser.epilog = "For a person, it erases each thread that names them. Slack and the agents keep their own copies."


def run(args: argparse.Namespace) -> int:
    is_thread = "/" in args.subject
    subject = arguments.thread_of(args.subject) if is_thread else arguments.person_of(args.subject)
    with deployment.connect(args) as target:
        store, operator = target.store, target.operator
        threads = [subject] if is_thread else _threads_naming(store, subject)
        what = f"thread {subject}" if is_thread else f"{subject} and the {counted(len(threads), 'thread')} naming them"
        if not args.yes:
            warning = f"This erases {what}{', with the audit entries,' if args.audit else ''} from {target.label}."
            questions.confirm(f"{warning} It cannot be undone.", otherwise="Nothing was erased.")

        items, unfinished = _erase_threads(target, threads, force=args.force)
        items += 0 if is_thread else forget.forget_person(store, subject)
        if not is_thread and resources.LINK_URL in target.environment:
            items += _unlink(target, subject)
        entries = 0
        if args.audit and not unfinished:
            keys_of = forget.audit_keys_of_thread if is_thread else forget.audit_keys_of_person
            entries = _erase(store, keys_of(store, subject))
        if items or entries:
            named = {"subject": subject} if is_thread or not args.audit else {}
            event, now = "thread_forgotten" if is_thread else "person_forgotten", target.runtime.now()
            forget.record_erasure(store, event, now, operator=operator, items=items, entries=entries, **named)

    kept = f"and {entries} from the audit log." if args.audit else "and kept the audit log, which holds only ids."
    if items or entries:
        print(f"Erased {counted(items, 'item')} {kept}")
    elif not unfinished:
        print(f"There was nothing to erase for {subject}.")
    if unfinished:
        fix = "Reply `stop` there or wait, then run this again; or add --force."
        raise CommandError(f"Not erased, because a turn or a post is unfinished: {', '.join(unfinished)}. {fix}")
    return 0


def _unlink(target: Deployment, person: str) -> int:
    """The next sweep has their tokens revoked."""
    cause = AuditEntry(at=target.runtime.now(), event="", thread=OPERATIONS, details={"operator": target.operator})
    return len(unlink_all(target.store, target.runtime, person, cause))


def _threads_naming(store: Store, person: str) -> list[str]:
    threads = set()
    with progress(f"Looking for threads that name {person}") as found:
        for thread in forget.threads_naming(store, person):
            threads.add(thread)
            found.done = len(threads)
    return sorted(threads)


def _erase_threads(target: Deployment, threads: list[str], *, force: bool) -> tuple[int, list[str]]:
    items, unfinished = 0, []
    with progress(f"Erasing {counted(len(threads), 'thread')}") as erased:
        for thread in threads:
            try:
                items += forget.forget_thread(
                    target.store, thread, target.runtime.now(), bucket=target.bucket, force=force
                )
            except forget.Unfinished:
                unfinished.append(thread)
            erased.done += 1
    return items, unfinished


def _erase(store: Store, keys: Iterator[Key]) -> int:
    with progress("Erasing audit entries") as erased:
        for key in keys:
            erased.done += store.erase(key)
    return erased.done

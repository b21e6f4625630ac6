"""The part of the audit log that `--since`, `--until` and `--binding` choose."""

import argparse
import time

from threadwire.usecases.operations.audit_log import AuditFilter
from threadwire_cli.base import arguments
from threadwire_cli.base.errors import CommandError


def period_of(args: argparse.Namespace) -> AuditFilter:
    now = time.time()
    since = max(arguments.time_of(args.since, "--since", now), 0)
    until = AuditFilter.until if args.until is None else arguments.time_of(args.until, "--until", now)
    if since > until:
        raise CommandError(f"--since ({args.since}) is later than --until. Give an earlier --since.")
    return AuditFilter(since, until, binding="" if args.binding is None else arguments.binding_id(args.binding))

"""What `pause` and `resume` share."""

import argparse

from threadwire.core.base import limits
from threadwire.usecases.operations.switches import paused_bindings, set_paused
from threadwire_cli import deployment
from threadwire_cli.base.arguments import binding_among


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("binding", metavar="BINDING", help="its name, or NAMESPACE/NAME")
    deployment.add_arguments(parser)


def switch(args: argparse.Namespace, *, paused: bool) -> int:
    with deployment.connect(args) as target:
        # One that was removed from the config while it was paused can still be resumed.
        known = {*(binding.id for binding in target.config.bindings()), *paused_bindings(target.store)}
        id = binding_among(args.binding, known)
        changed = set_paused(target.store, id, paused=paused, operator=target.operator, now=target.runtime.now())
    if not changed:
        print(f"{id} is {'already' if paused else 'not'} paused.")
    elif paused:
        print(f"Paused {id}. Within {limits.SWITCH_CACHE} s it takes no new messages; those it has taken run on.")
    else:
        print(f"Resumed {id}. Within {limits.SWITCH_CACHE} s it takes new messages again.")
    return 0

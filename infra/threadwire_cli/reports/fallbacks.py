"""What `threadwire doctor` says of assumptions that did not hold."""

from collections.abc import Iterator

from threadwire.core.base.assumptions import WORDINGS, Assumption
from threadwire.usecases.operations import selftest
from threadwire_cli.base.output import timestamp
from threadwire_cli.deployment.base import Deployment


def fallback_lines(target: Deployment) -> Iterator[tuple[bool, str]]:
    """Each with whether Threadwire gets by without it."""
    for fallback in selftest.fallbacks(target.store, target.runtime.now()):
        failure = f"{fallback.assumption} failed at {timestamp(fallback.at)} ({fallback.code})."
        text = f"{failure} {WORDINGS[fallback.assumption].otherwise} `threadwire selftest` tries it again."
        yield fallback.assumption is not Assumption.ALARM, text

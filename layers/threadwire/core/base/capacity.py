"""How an account's Lambda concurrency is shared, so that the queues' functions leave room for the webhooks."""

from threadwire.core.base.resources import TURNS_AT_ONCE

SMALLEST_CAP = 2  # Lambda accepts no lower cap on a queue's mapping


def turns_at_once(quota: int) -> int:
    """Half of what the smallest `intake` and `outbox` leave: 3 on a new account's 10."""
    return max(SMALLEST_CAP, min(TURNS_AT_ONCE, (quota - 2 * SMALLEST_CAP) // 2))


def helpers_at_once(turns: int) -> int:
    """The cap of `intake`, and that of `outbox`. Their work is short, so one keeps up with five turns."""
    return max(SMALLEST_CAP, turns // 5)

"""The tables, queues and functions, described once for the stack and the sandbox.

The edge functions import this module on every cold start, so it imports next to nothing.
"""

from typing import Literal, NamedTuple

TableName = Literal["state", "audit", "rates", "links"]
QueueName = Literal["intake", "turns", "urgent", "outbox"]


class Index(NamedTuple):
    """A sparse global index, keyed by the string attributes `<name>_pk` and `<name>_sk`."""

    name: str
    whole_items: bool = False


# Every table is keyed by the string attributes `pk` and `sk`.
TABLES: dict[TableName, tuple[Index, ...]] = {
    "state": (Index("due"), Index("expiry")),
    "audit": (Index("time", True), Index("binding", True), Index("person", True)),
    "rates": (Index("expiry"),),
}


class Queue(NamedTuple):
    """A FIFO queue with a FIFO dead-letter queue."""

    function: str  # that reads it
    batch_size: int
    max_receives: int


QUEUES: dict[QueueName, Queue] = {
    "intake": Queue("intake", batch_size=10, max_receives=8),
    "turns": Queue("turns", batch_size=1, max_receives=8),
    # Stops and decisions. It has runners of its own, which do nothing that takes long.
    "urgent": Queue("turns", batch_size=1, max_receives=8),
    "outbox": Queue("outbox", batch_size=1, max_receives=8),
}
WORKERS = ("intake", "turns", "outbox")  # the functions that read queues

# Time limits in seconds. Each handler is `threadwire_functions.<name>.handler`.
FUNCTION_TIMEOUTS = {"slack_events": 10, "webhooks": 10, "intake": 30, "turns": 900, "outbox": 60, "sweeps": 300}

# The sweeps function is called with `{"sweep": <name>}` at these intervals, in minutes.
SWEEPS = {"due": 1, "probes": 5, "retention": 15}

# Lambda ends an environment that has been idle for about five minutes. These functions, where the stack has them, are
# called with `WARMING` more often than that, so that a person or a sender on a quiet day meets no cold start.
KEPT_WARM = ("slack_events", "webhooks", "intake", "turns", "outbox")
WARMING = {"warm": True}
WARMING_MINUTES = 3

TURNS_AT_ONCE = 50

# The HTTP API.
SLACK_PATH = "/slack/events"
HOOKS_PATH = "/hooks"
HOOK_ROUTE = HOOKS_PATH + "/{namespace}/{binding}"

# Environment variables.
STACK = "THREADWIRE_STACK"
CONFIG_PATH = "THREADWIRE_CONFIG"  # a file that holds `Config.dumps()`
SIGNING_SECRET_ID = "THREADWIRE_SIGNING_SECRET_ID"
SLACK_API = "THREADWIRE_SLACK_API"  # unset on AWS
CAPACITY = "THREADWIRE_CAPACITY"  # turns at once
AUDIT_RETENTION = "THREADWIRE_AUDIT_RETENTION"  # seconds; unset keeps the log for ever

# Account linking. A config that links nothing deploys none of it.
LINKS_INDEXES = (Index("expiry"),)  # of the table `links`
LINK_PAGES_TIMEOUT = 29  # of the function `link_pages`; the HTTP API waits 30 s
LINK_PATH = "/link"
LINK_ROUTE = LINK_PATH + "/{page+}"
LINK_URL = "THREADWIRE_LINK_URL"  # the public address of LINK_PATH
LINK_KEY = "THREADWIRE_LINK_KEY"  # the KMS key that wraps each person's data key
SLACK_CREDENTIALS = "THREADWIRE_SLACK_CREDENTIALS"  # `<namespace>/<name>` of the Slack app's secrets


def table_variable(table: TableName) -> str:
    """The variable that holds a table's name."""
    return f"THREADWIRE_{table.upper()}_TABLE"


def queue_variable(queue: QueueName, *, dead: bool = False) -> str:
    """The variable that holds the URL of a queue, or of its dead-letter queue."""
    return f"THREADWIRE_{queue.upper()}_{'DEAD_LETTERS' if dead else 'QUEUE'}"


def visibility_timeout(function_timeout: int) -> int:
    """Just above the function's limit: a crash blocks its group this long, and runners shorten it themselves."""
    return function_timeout + 5


def secret_id(stack: str, path: str) -> str:
    """The Secrets Manager name of the secret at `<namespace>/<name>/<key>`."""
    return f"{stack}/{path}"

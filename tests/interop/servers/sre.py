"""What every Python server here shares. Each is run as `SCRIPT FD JOURNAL MODEL_URL`."""

import sys

from harness import note

MODEL_URL = sys.argv[3]


def disk(host: str) -> str:
    """Disk usage of a host."""
    return f"{host} 97% full"


def restart(host: str) -> str:
    """Restart a host."""
    note("tool", name="restart")
    return f"restarted {host}"

"""How long to wait before trying again."""

from threadwire.core.base.ports import Runtime


def backoff(failures: int, first: float, longest: float) -> float:
    return float(min(first * 2 ** min(failures - 1, 16), longest))


def up_to(seconds: float, runtime: Runtime) -> float:
    """A random part of `seconds`, so that those who collided do not collide again."""
    return int(runtime.new_id()[:2], 16) / 255 * seconds

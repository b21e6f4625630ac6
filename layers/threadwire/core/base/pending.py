"""Work that runs beside its caller, so that calls which do not depend on each other take the time of one."""

from collections.abc import Callable

from threadwire.core.base.ports import Runtime


class Pending[T]:
    def __init__(self, runtime: Runtime, work: Callable[[], T]) -> None:
        self._values: list[T] = []
        self._error: Exception | None = None
        self._job = runtime.spawn(lambda: self._run(work))

    def wait(self, timeout: float | None = None) -> None:
        self._job.join(timeout)

    def result(self, timeout: float | None = None) -> T:
        """Raises what the work raised, or `TimeoutError` if it is not over."""
        self.wait(timeout)
        if not self._values:
            raise self._error or TimeoutError
        return self._values[0]

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self._values.append(work())
        except Exception as error:
            self._error = error

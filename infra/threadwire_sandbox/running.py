"""A running sandbox, as its routes and pages see it."""

import threading
from collections.abc import Mapping
from typing import Any, Protocol

from threadwire.core.base.ports import Store
from threadwire.core.config import Config
from threadwire_sandbox.emulator import Emulator
from threadwire_sandbox.functions.function import Function
from threadwire_sandbox.options import Options
from threadwire_sandbox.slack import Workspace


class Running(Protocol):
    options: Options
    slack: Workspace
    emulator: Emulator
    url: str
    ready: threading.Event

    @property
    def functions(self) -> Mapping[str, Function]: ...

    @property
    def config(self) -> Config: ...

    @property
    def store(self) -> Store: ...

    def environment(self) -> dict[str, str]: ...

    def workers(self) -> list[dict[str, Any]]: ...

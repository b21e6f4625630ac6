"""Importing only the parts of an SDK that are used.

The SDKs import their whole API at once. Anthropic's takes 60 MB that way, and MCP's client brings the server with it.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SDKS = ("anthropic", "mcp", "openai")


@contextmanager
def lazy_sdks() -> Iterator[None]:
    """Meanwhile the SDKs' own imports are lazy, and nobody else's are. It is for a process that is starting."""
    sys.set_lazy_imports_filter(_is_lazy)
    sys.set_lazy_imports("all")
    try:
        yield
    finally:
        sys.set_lazy_imports("normal")
        sys.set_lazy_imports_filter(None)


def _is_lazy(importer: str | None, *_: object) -> bool:
    """A file of pydantic models stays eager: a schema is built from all of its names."""
    sdk, _dot, inner = (importer or "").partition(".")
    is_package = hasattr(sys.modules.get(importer or ""), "__path__")
    return sdk in _SDKS and (is_package or not inner.startswith("types."))

"""Importing only the parts of Anthropic's SDK that are used. The whole of its API takes 60 MB."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lazy_anthropic() -> Iterator[None]:
    """Meanwhile that SDK's own imports are lazy, and nobody else's are. It is for a process that is starting."""
    sys.set_lazy_imports_filter(_is_lazy)
    sys.set_lazy_imports("all")
    try:
        yield
    finally:
        sys.set_lazy_imports("normal")
        sys.set_lazy_imports_filter(None)


def _is_lazy(importer: str | None, *_: object) -> bool:
    """A file of pydantic models stays eager: a schema is built from all of its names."""
    name = importer or ""
    is_package = hasattr(sys.modules.get(name), "__path__")
    return name.partition(".")[0] == "anthropic" and (is_package or not name.startswith("anthropic.types."))

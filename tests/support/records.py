"""Every kind of item that the code stores."""

from importlib import import_module
from pkgutil import walk_packages

from threadwire import core
from threadwire.core.base.records import Record


def _descendants(base):
    return [kind for child in base.__subclasses__() for kind in (child, *_descendants(child))]


for module in walk_packages(core.__path__, f"{core.__name__}."):
    import_module(module.name)

KINDS = {kind.kind: kind for kind in _descendants(Record) if "kind" in vars(kind)}

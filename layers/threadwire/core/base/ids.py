"""Ids that every process computes alike, so that doing something again names the same thing."""

import uuid

_ID_SPACE = uuid.UUID("6f1c5d0e-8a55-4b53-9d3c-7b1e2f4a9c10")


def derived_id(*names: object) -> str:
    """The same UUID for the same names."""
    return str(uuid.uuid5(_ID_SPACE, "/".join(map(str, names))))

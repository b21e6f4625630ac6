"""The version of all that outlives a deploy: items, queued messages and posted buttons."""

FORMAT = 2


class NewerFormat(Exception):
    """A later release wrote this, so this one must leave it as it is."""


def check_format(version: int, what: str) -> None:
    if version > FORMAT:
        raise NewerFormat(f"{what} of format {version}")

"""Getting the bytes of a file that somebody shared, and why that can fail."""

from collections.abc import Generator
from enum import StrEnum, auto
from typing import NamedTuple


class Download(NamedTuple):
    """The name, type and size are the platform's record, which repeats the uploader's claims."""

    name: str
    media_type: str
    size: int
    chunks: Generator[bytes]  # nothing is fetched before the first is asked for; any step may raise `FileUnusable`


class FileFault(StrEnum):
    # The chat's adapter finds these.
    NO_SCOPE = auto()  # the app may not read files
    SIGN_IN_PAGE = auto()  # a web page came in its place
    EXTERNAL = auto()  # another service holds it, or its address leads away from the platform's own hosts
    DELETED = auto()
    HIDDEN = auto()  # from the app, by its owner's organisation or by the workspace's plan
    UNREACHABLE = auto()  # the download failed, or took too long
    # These are found in what arrives.
    WRONG_SIZE = auto()
    WRONG_TYPE = auto()  # it is not what it claims to be, or is damaged
    UNSUPPORTED = auto()  # no model reads it
    TOO_LARGE = auto()
    TOO_MANY_PIXELS = auto()
    NO_ROOM = auto()  # the turn has as many files, or as many bytes, as it may
    SWITCHED_OFF = auto()  # by the Binding


class FileUnusable(Exception):
    def __init__(self, fault: FileFault) -> None:
        super().__init__(fault)
        self.fault = fault

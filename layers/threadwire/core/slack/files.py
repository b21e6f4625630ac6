"""Slack's descriptions of files, and where one may be fetched from."""

from enum import Enum, auto

from threadwire.core.base.ports import Json
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.files import FileFault, FileUnusable

MOST_REDIRECTS = 3

_FAULTS_OF_ERRORS = {
    "missing_scope": FileFault.NO_SCOPE,
    "file_deleted": FileFault.DELETED,
    "file_not_found": FileFault.DELETED,
    "not_visible": FileFault.HIDDEN,
    "access_denied": FileFault.HIDDEN,
}
_FAULTS_OF_MODES = {
    "tombstone": FileFault.DELETED,
    "hidden_by_limit": FileFault.HIDDEN,
    "external": FileFault.EXTERNAL,
}
_PRESIGNED_DOMAINS = (".slack-edge.com", ".slack-files.com")

type Origin = tuple[str, str, int | None]  # scheme, host, and the port unless it is the scheme's own


class Access(Enum):
    WITH_TOKEN = auto()
    WITHOUT_TOKEN = auto()
    NONE = auto()


def access_to(origin: Origin, api: Origin) -> Access:
    """It is asked again at each redirect."""
    scheme, host, port = origin
    if origin == api:
        return Access.WITH_TOKEN
    if scheme != "https" or port is not None:
        return Access.NONE
    if f".{host}".endswith(".slack.com"):
        return Access.WITH_TOKEN
    return Access.WITHOUT_TOKEN if f".{host}".endswith(_PRESIGNED_DOMAINS) else Access.NONE


def fault_of(error: ChatError) -> FileFault:
    """Of a failed `files.info`."""
    return _FAULTS_OF_ERRORS.get(error.code, FileFault.UNREACHABLE)


def address_of(file: Json) -> str:
    """From `files.info`. Raises `FileUnusable` if Slack has no bytes to give."""
    fault = _FAULTS_OF_MODES.get(file.get("mode", "")) or _FAULTS_OF_ERRORS.get(file.get("file_access", ""))
    if fault or file.get("is_external"):
        raise FileUnusable(fault or FileFault.EXTERNAL)
    if not (url := file.get("url_private_download") or file.get("url_private")):
        raise FileUnusable(FileFault.HIDDEN)
    return str(url)


def is_sign_in_page(file: Json, served_as: str) -> bool:
    """Slack answers a token that it does not accept with a web page and status 200.

    In place of a file that is itself a web page, only its size gives it away.
    """
    return served_as == "text/html" and "html" not in (file.get("filetype"), file.get("mimetype", "")[-4:])


def files_of(message: Json) -> list[Json]:
    """Those on the message, and on the messages that a person has forwarded with it.

    An app can write any attachment, so it could name a file that only we can see.
    """
    attachments = () if message.get("bot_id") else _objects(message, "attachments")
    forwarded = [attachment for attachment in attachments if attachment.get("is_share")]
    return [file for holder in (message, *forwarded) for file in _objects(holder, "files")]


def _objects(holder: Json, name: str) -> list[Json]:
    given = holder.get(name)
    return [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []

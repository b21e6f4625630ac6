"""The first half of an upload."""

from threadwire.core.slack.errors import NOTHING_TO_UPLOAD, SlackError
from threadwire.core.slack.methods import STAGE
from threadwire.core.slack.port import Slack


def stage(slack: Slack, name: str, content: bytes) -> str:
    """The id of a file that nobody can see yet, and that Slack discards unless its upload is completed."""
    if not content:
        raise SlackError(NOTHING_TO_UPLOAD, details="Slack takes no empty file")
    slot = slack.call(STAGE, filename=name, length=len(content))
    slack.send_bytes(slot["upload_url"], content)
    return str(slot["file_id"])

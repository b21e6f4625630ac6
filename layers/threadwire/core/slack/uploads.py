"""Putting a post's files into its thread, once.

Slack first takes each file in private and gives it an id, and then shares them all in one message. The first step
shows nothing, so it can be repeated. The ids are stored before the second, which Slack allows once for each id: a
runner that cannot know whether it was taken shares the same ids again, and cannot make a second copy.
"""

from collections.abc import Sequence

from threadwire.core.agents.files import File
from threadwire.core.base.ports import Json
from threadwire.core.base.text import cut, one_line, well_formed
from threadwire.core.chat.errors import ChatError, Remedy
from threadwire.core.slack.errors import SlackError
from threadwire.core.slack.methods import SHARE, STAGE
from threadwire.core.thread.posts import Post

REFUSED = ""  # in a post's `file_ids`, for a file that Slack will not take
_NAME_UNITS = 200
_LOOKS = 3  # for a message that may have been shared; Slack shows it a little later
_MOST_RESTARTS = 2


def next_step(post: Post, files: Sequence[File]) -> tuple[str, Json] | None:
    """The method and its arguments."""
    if post.file_sent or post.file_refused:
        return None
    if len(post.file_ids) < len(files):
        file = files[len(post.file_ids)]
        return STAGE, {"file": file, "filename": cut(well_formed(one_line(file.name)), _NAME_UNITS, "…") or "file"}
    staged = [{"id": id} for id in post.file_ids if id != REFUSED]
    where = {"channel_id": post.thread.channel, "thread_ts": post.thread.root}
    return (SHARE, where | {"files": staged}) if staged else None


def reread(post: Post, method: str, error: SlackError) -> SlackError:
    """What an error means when it is an upload's."""
    if error.code == "missing_scope":  # the post goes on without its files, with no operator's help
        return SlackError("upload_refused", details=str(error))
    if method == SHARE and _ids_are_spent(error):
        # Either an earlier call shared them, which a look will show, or they have expired.
        return SlackError("no_answer" if post.failures < _LOOKS else "file_not_found", details=str(error))
    return error


def refused(post: Post, method: str, error: ChatError, count: int) -> None:
    """`count` is how many files the post has."""
    if method == STAGE:
        post.file_ids.append(REFUSED)
        post.file_refused = post.file_ids == [REFUSED] * count
    elif _ids_are_spent(error) and post.replaced < _MOST_RESTARTS:
        post.replaced += 1
        post.file_ids = []
    else:
        post.file_refused = True


def left_out(post: Post, files: Sequence[File]) -> list[File]:
    if post.file_refused:
        return list(files)
    return [file for file, id in zip(files, post.file_ids, strict=False) if id == REFUSED]


def _ids_are_spent(error: ChatError) -> bool:
    """Slack does not document its answer to an id that was shared before."""
    return error.code == "file_not_found" or error.remedy is Remedy.UNKNOWN

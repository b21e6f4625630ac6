"""What a turn brings besides its messages, and what the person and the agent are told when some of it is missing."""

from collections.abc import Sequence
from typing import NamedTuple

from threadwire.core.agents.file_sentences import megabytes, not_given
from threadwire.core.agents.files import File, label, not_given_block
from threadwire.core.base import limits
from threadwire.core.chat.files import FileFault
from threadwire.core.chat.links import LinkFault
from threadwire.core.chat.messages import Attachment


class Background(NamedTuple):
    files: tuple[File, ...] = ()
    blocks: tuple[str, ...] = ()  # for the agent
    notices: tuple[str, ...] = ()  # for the thread

    def joined(self, other: Background) -> Background:
        return Background(self.files + other.files, self.blocks + other.blocks, self.notices + other.notices)


# What went wrong, which both are told, and what the person can do about it.
_FILE_FAULTS = {
    FileFault.NO_SCOPE: (
        "this Slack app may not read files",
        "ask whoever runs it to add the `files:read` scope and reinstall it",
    ),
    FileFault.SIGN_IN_PAGE: (
        "Slack sent a sign-in page in its place",
        "ask whoever runs this app to check that it has the `files:read` scope",
    ),
    FileFault.EXTERNAL: ("it is kept outside Slack", "upload a copy"),
    FileFault.DELETED: ("it has been deleted", "upload it again"),
    FileFault.HIDDEN: ("Slack hides it from this app", "upload a copy"),
    FileFault.UNREACHABLE: ("it could not be fetched", "share it again"),
    FileFault.WRONG_SIZE: ("it did not have the size that Slack gave for it", "upload it again"),
    FileFault.WRONG_TYPE: ("it is damaged, or is not the type of file that it claims to be", "save it anew"),
    FileFault.UNSUPPORTED: (
        "it is not text, an image (PNG, JPEG, GIF, WebP, BMP), or a PDF, Word or Excel document",
        "unpack or convert it",
    ),
    FileFault.TOO_LARGE: (
        f"it is too large (the limits are {megabytes(limits.TEXT_FILE_BYTES)} for text, "
        f"{megabytes(limits.IMAGE_BYTES)} for an image and {megabytes(limits.DOCUMENT_BYTES)} for a document)",
        "share the part that matters",
    ),
    FileFault.TOO_MANY_PIXELS: (
        f"it has over {limits.IMAGE_PIXELS // 10**6} million pixels",
        "crop it or scale it down",
    ),
    FileFault.NO_ROOM: ("there were more files than one turn can take", "share what it needs in another message"),
    FileFault.SWITCHED_OFF: ("files are switched off here (`chat.files.receive`)", "paste what matters as text"),
}
_LINK_FAULTS = {
    LinkFault.NOT_A_LINK: "that is not a link to a Slack message",
    LinkFault.CLOSED: "it is neither in this channel nor in a public one that this app has been invited to",
    LinkFault.NOT_A_FULL_MEMBER: "other channels are read only for a full member of the workspace",
    LinkFault.OUTSIDERS_HERE: "other channels are not read where guests or other organisations may see the answer",
    LinkFault.GONE: "the message no longer exists",
    LinkFault.UNREACHABLE: "Slack did not answer in time",
}
TOO_MANY_LINKS = f"The agent was given only the first {limits.LINKS_A_TURN} linked threads. Send the others separately."
CHANNEL_UNREAD = "The agent has not seen this channel's recent messages, since they could not be read. Ask again."


def missing_files(faults: Sequence[tuple[Attachment, FileFault]]) -> Background:
    """A line for each file, and a sentence for each kind of fault."""
    if not faults:
        return Background()
    names: dict[FileFault, list[str]] = {}
    for file, fault in faults:
        names.setdefault(fault, []).append(file.name)
    notices = (not_given(each, "{}, so {}.".format(*_FILE_FAULTS[fault])) for fault, each in names.items())
    lines = [(label(file.name, file.id), _FILE_FAULTS[fault][0]) for file, fault in faults]
    return Background(blocks=(not_given_block(lines),), notices=tuple(notices))


def why_unread(fault: LinkFault) -> str:
    return f"Not read: {_LINK_FAULTS[fault]}."


def missing_link(permalink: str, fault: LinkFault, *, is_told: bool) -> Background:
    sentence = f"The agent was not given a linked message: {_LINK_FAULTS[fault]}, so paste what it needs."
    return Background(blocks=(f"[{permalink} {why_unread(fault)}]",), notices=(sentence,) if is_told else ())

"""Keeping what a personal tool returned to the turns of the person whom it ran as."""

from dataclasses import replace

from threadwire.core.agents.files import File
from threadwire.core.hosted.builtin import NO_ARGUMENTS
from threadwire.core.hosted.messages import Enclosure, Message, ToolSpec

WITHHELD = (
    "[This result is withheld: the tool ran as another person. "
    "If the person who asks now needs it, call the tool again, and it runs as them.]"
)
SIGNED_IN = "[The person has signed in, and the tools of this server are now offered.]"
NOT_SHOWN = "Not shown, since it ran as the person who asked."  # on a card
_WITHHELD_FILE = Enclosure(File(id="", name="", media_type="", size=0), "[A file is withheld.]")


def seen_by(message: Message, person: str) -> Message:
    """As the model reads it on that person's turn. What an assistant said is public, but its reasoning is not."""
    if message.private_to in ("", person):
        return message
    if message.role == "tool":
        files = (_WITHHELD_FILE,) * len(message.files)  # a trim counts files by their place
        return Message("tool", WITHHELD, call_id=message.call_id, failed=message.failed, files=files)
    return replace(message, reasoning="")


def sign_in_offer(name: str) -> ToolSpec:
    """In place of an MCP server's tools, which it lists only to a person who has signed in."""
    description = (
        "The person who asks has not linked their account for this server. If the request needs it, call this: "
        "they are sent a private link, and once they have signed in, its tools are offered."
    )
    return ToolSpec.of(name, description, NO_ARGUMENTS)

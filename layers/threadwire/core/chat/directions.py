"""Sentences that tell one person which agents are here, and how to reach them."""

from collections.abc import Sequence

from threadwire.core.chat.words import BACK_TO_DEFAULT
from threadwire.core.config import Binding

SHARED_CHANNEL = (
    "This channel is shared with another organisation, so no agent serves it. "
    "Whoever runs Threadwire can allow that with `externalUsers`."
)
NOT_VOUCHED_FOR = (
    "An agent serves channels with names like this one, but only when certain people add me. "
    "Remove me, and have one of them invite me; whoever runs Threadwire knows who they are."
)
NAME_AN_AGENT = "Say which agent you mean, with its handle right after the mention."
_ALWAYS = (
    "Mention me with a question to start. In a thread, mention me again or just reply; once several people write "
    "there, I need the mention.",
    "`stop` in a thread stops the agent. You can edit or delete a message that is still waiting.",
    "Mention me with `in 20m: …` to have a question asked later.",
)


def help_for(bindings: Sequence[Binding], *, links_people: bool = False) -> str:
    agents = [_line(binding, is_alone=len(bindings) == 1) for binding in bindings]
    lines = ["*Agents here*", *agents, "*What you can say*", *(f"• {line}" for line in _ALWAYS)]
    if links_people:
        lines.append("• Mention me with `disconnect` to unlink your accounts.")
    return "\n".join(lines)


def _line(binding: Binding, *, is_alone: bool) -> str:
    chat = binding.spec.chat
    # The name is the config's text, which must not become a mention or a link.
    name = (chat.display_name or binding.metadata.name).translate(str.maketrans("<>&", "‹›＆"))
    if not any(trigger.type == "mention" for trigger in chat.triggers) and chat.serves_channels:
        return f"• {name} answers only under its own investigations."
    if is_alone:
        return f"• {name} answers when I am mentioned."
    if chat.handle:
        return f"• {name} answers when `{chat.handle}` follows the mention."
    return f"• {name} answers until another agent is named in the thread. `{BACK_TO_DEFAULT}` calls it back."

"""Sending a message with files, and without those that the agent's server turns away."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from threadwire.adapters.a2a import sending
from threadwire.adapters.a2a.rpc import Rpc
from threadwire.core.agents import file_sentences
from threadwire.core.agents.a2a.inline_files import part_for
from threadwire.core.agents.a2a.wire import Content
from threadwire.core.agents.files import File, FileKind, not_given_block
from threadwire.core.agents.messages import AgentEvent, Ended, Noticed, Pause
from threadwire.core.base.ports import Json

_REFUSED = "your server does not take that type or size of file"


def send(
    rpc: Rpc, content: Content, files: Sequence[File], message: Callable[[Content], Json], answered: Pause | None = None
) -> Iterator[AgentEvent]:
    """Cards understate what works, so all the files are tried first, then those that the card lists, then none."""
    card = rpc.card()
    binary = [file for file in files if file.kind is not FileKind.TEXT]
    unlisted = [file for file in binary if not any(fnmatchcase(file.media_type, mode) for mode in card.input_modes)]
    attempts: list[list[File]] = [[], *([unlisted] if 0 < len(unlisted) < len(binary) else []), binary]
    for refused in attempts:
        parts = [*content.parts, *(part_for(file, card.framework) for file in files if file not in refused)]
        if refused:
            parts.append({"text": not_given_block([(file.label, _REFUSED) for file in refused])})
        has_binary = len(refused) < len(binary)
        events = sending.send(rpc, message(replace(content, parts=parts)), answered, may_drop_files=has_binary)
        try:
            first = next(events)
        except sending.FilesRefused:
            continue
        if refused:
            yield Noticed(file_sentences.refused([file.name for file in refused]))
        yield first
        del first  # it can be large
        for event in events:
            if has_binary and isinstance(event, Ended) and event.state in ("failed", "rejected"):
                yield Noticed(file_sentences.FAILED_WITH_FILES)
            yield event
        return

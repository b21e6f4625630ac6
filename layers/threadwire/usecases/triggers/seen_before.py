"""Reading an alert's earlier investigations from the chat, for the turn that investigates it again."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from threadwire.core.base import limits
from threadwire.core.base.pending import Pending
from threadwire.core.base.text import units
from threadwire.core.chat.errors import ChatError
from threadwire.core.thread.head import Head
from threadwire.core.thread.rows import Ask
from threadwire.core.triggers import findings
from threadwire.core.triggers.history import Firing, Investigation, latest_investigated
from threadwire.usecases.base import chat_reader
from threadwire.usecases.base.chat_reader import ChatReader
from threadwire.usecases.base.services import Services


def seen_before(services: Services, reader: ChatReader, head: Head, asks: Sequence[Ask]) -> list[str]:
    """Untrusted blocks. For any other turn there are none, and nothing is read."""
    is_asked_for = head.held_alert and any(ask.ts == head.opened_at for ask in asks)
    if not (asks[0].source == "alert" or is_asked_for):
        return []
    try:
        investigation = services.store.get(Investigation, Investigation.key_of(head.thread))
    except Exception as error:  # the investigation matters more than its history
        services.telemetry.log("findings_unread", error=error, thread=head.thread)
        return []
    if not (investigation and investigation.earlier):
        return []
    runtime, firings = services.runtime, latest_investigated(investigation.earlier)
    until = runtime.now() + limits.EARLIER_READ_TIME
    reads = [Pending(runtime, partial(_thread_blocks, services, reader, firing, until)) for firing in firings]
    blocks = [findings.firings_block(investigation.earlier, runtime.now())]
    for firing, read in zip(firings, reads, strict=True):
        try:
            blocks += read.result(max(until - runtime.now(), 0))
        except Exception as error:
            services.telemetry.log("findings_unread", error=error, thread=firing.thread)
            blocks.append(findings.unread(firing))
    while len(blocks) > 1 and sum(map(units, blocks)) > reader.room:
        blocks.pop()
    return blocks


def _thread_blocks(services: Services, reader: ChatReader, firing: Firing, until: float) -> list[str]:
    if not (investigation := services.store.get(Investigation, Investigation.key_of(firing.thread))):
        return []  # an operator has had the thread forgotten
    messages = []
    try:
        for message in islice(services.chat.messages(firing.thread), limits.CONTEXT_WINDOW_MESSAGES):
            if services.runtime.now() > until:
                raise TimeoutError
            messages.append(message)
    except ChatError as error:
        if error.passes_by_itself:
            raise
        return []  # such as a thread that was deleted
    shown = findings.excerpt(messages)
    shown = shown._replace(rest=[said for said in shown.rest if said.answer or reader.is_admitted(said.messages[0])])
    actors = Pending(services.runtime, partial(reader.actors, chat_reader.writers(shown.messages)))
    texts = dict(zip((message.ts for message in shown.messages), services.chat.texts(shown.messages), strict=True))
    names = {user: actor.name for user, actor in actors.result().items()}
    return findings.thread_blocks(firing, investigation, shown, texts, names)

"""Putting dead letters back on their queue."""

from collections.abc import Iterator

from threadwire.core.base.ports import Queues, Received, Runtime
from threadwire.core.base.resources import QueueName

# Seconds to wait for a letter that is counted but cannot be read. The sweep hides each one that it looks at for 30 s.
_LONGEST_WAIT = 40


def redrive(queues: Queues, runtime: Runtime, name: QueueName) -> Iterator[Received]:
    """Yields each letter once it is moved. It is sent before it is deleted, and a repeated message is harmless."""
    # Only as many as there are now, or a message that still fails would go round for ever.
    left, moved_at = queues.count_dead_letters(name), runtime.now()
    while left > 0 and runtime.now() - moved_at < _LONGEST_WAIT:
        letters = queues.dead_letters(name)
        if not letters and not queues.count_dead_letters(name):
            return
        for letter in letters:
            queues.send(name, letter.body, letter.group)
            queues.delete_dead_letter(name, letter.receipt)
            moved_at = runtime.now()
            yield letter
        left -= len(letters)

"""FIFO queues as Lambda reads them: a group waits while one of its messages is in flight."""

from dataclasses import dataclass
from itertools import count

from threadwire.core.base import resources
from threadwire.core.base.ports import Received

HOP = 0.028
LATENCY = 0.006


@dataclass
class Message:
    id: str
    body: str
    group: str
    visible_at: float
    receives: int = 0

    @property
    def receipt(self):
        return f"{self.id}/{self.receives}"


class Queue:
    def __init__(self, name, clock, visibility, on_change):
        self.messages = []
        self.dead = []
        self._shape = resources.QUEUES[name]
        self._clock = clock
        self._visibility = visibility
        self._on_change = on_change
        self._ids = count()

    def send(self, body, group):
        self.messages.append(Message(str(next(self._ids)), body, group, 0))
        self._show_after(self.messages[-1], HOP)

    def receive(self):
        batch, blocked = [], set()
        for message in list(self.messages):
            if message.visible_at > self._clock.now:
                blocked.add(message.group)
            elif message.group not in blocked and len(batch) < self._shape.batch_size:
                if message.receives >= self._shape.max_receives:
                    self.messages.remove(message)
                    self.dead.append(message)
                    continue
                message.receives += 1
                self._show_after(message, self._visibility)
                batch.append(message)
        return batch

    def hide(self, receipt, seconds):
        for message in self.messages:
            if message.receipt == receipt:
                self._show_after(message, seconds)
                return
        raise ConnectionError("ReceiptHandleIsInvalid")

    def delete(self, message_id):
        """Even with an old receipt, as SQS may."""
        self.messages = [message for message in self.messages if message.id != message_id]
        self._clock.after(0, self._on_change)

    def _show_after(self, message, seconds):
        message.visible_at = self._clock.now + seconds
        self._clock.after(seconds, self._on_change)


class Client:
    """The `Queues` port."""

    def __init__(self, world, process):
        self._world = world
        self._process = process

    def send(self, queue, body, group):
        def effect():
            for _ in range(2 if self._world.chaos.pick("queue", ("duplicate",)) else 1):
                self._world.queues[queue].send(body, group)

        self._call("send", effect)

    def hide(self, queue, receipt, seconds):
        self._call("hide", lambda: self._world.queues[queue].hide(receipt, seconds))

    def dead_letters(self, queue):
        def receive():
            """As from any FIFO queue: what is received is hidden, and hides the rest of its group."""
            dead, now = self._world.queues[queue].dead, self._world.clock.now
            blocked = {one.group for one in dead if one.visible_at > now}
            batch = [one for one in dead if one.group not in blocked][:10]
            for one in batch:
                one.visible_at = now + 30
            return [Received(one.body, one.group, one.id, 0) for one in batch]

        return self._call("receive", receive)

    def regroup_dead_letter(self, queue, letter, group):
        dead = self._world.queues[queue].dead
        self._call("send", lambda: dead.append(Message(f"{letter.receipt}+{len(dead)}", letter.body, group, 0)))
        self.delete_dead_letter(queue, letter.receipt)

    def delete_dead_letter(self, queue, receipt):
        dead = self._world.queues[queue].dead

        def effect():
            dead[:] = [message for message in dead if message.id != receipt]

        self._call("delete", effect)

    def count_dead_letters(self, queue):
        return self._call("count", lambda: len(self._world.queues[queue].dead))

    def _call(self, name, effect):
        errors = {"throttle": ConnectionError, "time out after": TimeoutError}
        return self._world.chaos.call(self._process, f"sqs.{name}", LATENCY, effect, errors)

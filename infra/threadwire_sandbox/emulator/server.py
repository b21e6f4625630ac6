"""The emulator's process: ministack with three adjustments, which reach into the exact version that is pinned."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ministack import app as ministack
from ministack.services import sqs

from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire_sandbox.emulator.meter import metered
from threadwire_sandbox.serving import inherited_socket, serve_for_parent

Action = Callable[[Json, str], Any]

_FREEING_ACTIONS = ("SendMessage", "DeleteMessage", "ChangeMessageVisibility")


def wake_long_polls_at_once() -> None:
    """ministack's long poll looks every 100 ms, which a mention would pay on each of its two queues."""
    receive: Action = sqs._HANDLERS["ReceiveMessage"]
    changes: dict[str, asyncio.Event] = defaultdict(asyncio.Event)

    async def long_poll(request: Json, url: str) -> Any:
        deadline = time.time() + int(request.get("WaitTimeSeconds") or 0)
        while True:
            looked = time.time()
            answer = await receive(request | {"WaitTimeSeconds": 0}, url)
            if answer or looked >= deadline:
                return answer
            queue = sqs._get_q(request.get("QueueUrl", url))
            returns = [message["visible_at"] for message in queue["messages"] if message["visible_at"] > looked]
            with suppress(TimeoutError):
                async with asyncio.timeout(min([deadline, *returns]) - time.time()):
                    await changes[queue["name"]].wait()

    def waking(action: Action) -> Action:
        def act(request: Json, url: str) -> Any:
            answer = action(request, url)
            if change := changes.pop(sqs._get_q(request.get("QueueUrl", url))["name"], None):
                change.set()
            return answer

        return act

    sqs._HANDLERS["ReceiveMessage"] = long_poll
    for name in (*_FREEING_ACTIONS, *(f"{action}Batch" for action in _FREEING_ACTIONS)):
        sqs._HANDLERS[name] = waking(sqs._HANDLERS[name])


def release_messages_on_restart() -> None:
    """Whoever held a message when the state was saved is gone, so it comes back as soon as a lease has run out."""
    restore = sqs.load_persisted_state

    def restore_and_release(saved: Json) -> None:
        restore(saved)
        for queue in sqs._queues.values():
            for message in queue["messages"]:
                message["visible_at"] = min(message["visible_at"], time.time() + limits.VISIBILITY)

    sqs.load_persisted_state = restore_and_release


def keep_secrets_off_disk() -> None:
    del ministack._state_map["secretsmanager"]


if __name__ == "__main__":
    wake_long_polls_at_once()
    release_messages_on_restart()
    keep_secrets_off_disk()
    serve_for_parent(metered(ministack.app), inherited_socket(), date_header=False)

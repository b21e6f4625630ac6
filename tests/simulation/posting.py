"""Handing the outbox a post directly, with no turn behind it."""

from threadwire.core.chat.ids import ThreadId
from threadwire.core.thread.posts import Post
from threadwire.usecases.base.inbox import Change, change_thread, read_head


def hand_over(world, root, content=None, **fields):
    """It returns once the post is stored and its wake-up sent, and before a runner has made any call."""
    thread = ThreadId.of(root.channel, root.ts)
    post = Post(thread=thread, id=f"post-{world.clock.now}", at=world.clock.now, content=content, **fields)
    calls = []

    def store(services, deadline):
        change_thread(services, read_head(services, thread), lambda head: Change([post]))

    runners, world.limits["outbox"] = world.limits["outbox"], 0
    world.invoke("intake", store, calls.append)
    world.run_until(lambda: calls)
    world.limits["outbox"] = runners
    world.clock.after(0, world._poll)

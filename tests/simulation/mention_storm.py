"""100 mentions within 10 s, each by another person and answered over 10 s. `python -m` on this module prints it."""

import re
from typing import NamedTuple

from tests.simulation.world import World
from tests.support.sandbox import resource
from threadwire.core.slack.methods import SET_STATUS_LINE

MENTIONS, WITHIN, WORDS = 100, 10, 220


class Storm(NamedTuple):
    """Times are in virtual seconds."""

    sign_wait: float  # the longest from a mention to a status, a reaction, a note or a message
    shown_early: int  # answers that showed text before they were whole
    all_whole: float  # from the first mention
    refused: int  # 429s
    notes: int


def storm(world, channels, *, is_status_drawn=True):
    slack, began = world.slack, world.clock.now
    asked, signs, early, whole = {}, {}, set(), {}
    serve = slack.call

    def call(method, arguments, *token):
        channel = arguments.get("channel") or arguments.get("channel_id")
        known = slack.messages.get((channel, arguments.get("ts")))
        root = arguments.get("thread_ts") or arguments.get("timestamp") or (known and known.thread_ts)
        answer = serve(method, arguments, *token)
        key = asked.get(arguments["user"]) if method == "chat.postEphemeral" else (channel, root)
        if answer["ok"] and key in asked.values() and (is_status_drawn or method != SET_STATUS_LINE):
            signs.setdefault(key, world.clock.now - float(key[1]))
            answers = slack.answers(*key)
            words = sum(len(re.findall(r"t\d+w\d+", message.markdown)) for message in answers)
            if words == WORDS and not any(message.streaming for message in answers):
                whole.setdefault(key, world.clock.now - began)
            elif 0 < words < WORDS:
                early.add(key)
        return answer

    slack.call = call
    for number in range(MENTIONS):
        user, channel = slack.add_user(f"U1{number:08}", "Newcomer").id, channels[number % len(channels)]
        slack.channels[channel].members.append(user)
        asked[user] = (channel, slack.mention(f"write {WORDS} 10", user=user, channel=channel).ts)
        world.run(WITHIN / MENTIONS)
    world.settle()
    assert len(whole) == len(signs) == len(world.agent.runs) == MENTIONS
    assert all([bool(message.buttons) for message in slack.answers(*key)] == [False] for key in asked.values())
    refused = sum(call.error == "ratelimited" for call in slack.calls)
    return Storm(max(signs.values()), len(early), max(whole.values()), refused, len(slack.ephemerals))


def world_with(count, **settings):
    """And its channels, each with a Binding of its own."""
    channels = [f"C0STORM{number}" for number in range(count)]
    served = {"agent": {"backendRef": {"name": "agent"}}}
    bindings = [resource("Binding", id.lower(), served | {"chat": {"channel": id}}) for id in channels]
    world = World(extra=bindings, **settings)
    for channel in channels:
        world.slack.add_channel(channel)
    return world, channels


if __name__ == "__main__":
    for count in (10, 1):
        world, channels = world_with(count)
        with world:
            print(f"{count} channels:", storm(world, channels))

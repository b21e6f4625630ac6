"""The contest of `context_trim.py`. Each contender has the conversation in its own message types beforehand.

The target is for a request made from the whole transcript alone. "Next turn" is the same request, made by one that has
stored its place: Threadwire its cut, and Strands how many messages it has removed. LangChain stores nothing.
"""

import json
import time
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from random import Random
from statistics import mean, median
from types import SimpleNamespace

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, trim_messages
from langchain_core.messages.utils import count_tokens_approximately
from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.models.model import _estimate_tokens_with_heuristic

from tests.benchmarks.kit.table import print_table, verdict
from threadwire.core.base.estimate import tokens
from threadwire.core.config.agent import Agent
from threadwire.core.config.context import AgentContext
from threadwire.core.hosted.assemble import Trace, assemble
from threadwire.core.hosted.lookups import Sources
from threadwire.core.hosted.messages import Call, History, Message
from threadwire.core.hosted.trim import WHOLE, choose_cut, trimmed

SETTINGS = AgentContext(mode="budget")
EXCHANGES, BUDGET = 200, SETTINGS.budget
FASTER, MILLISECONDS, GROWTH = 2, 2, 15  # the last is ten, and room for noise
ROUNDS = 60


def conversation(exchanges):
    """Each exchange calls one or two tools, which return 2,000 to 8,000 characters each."""
    random, messages = Random(7), []

    def text(least, most):
        return random.randbytes(random.randint(least, most) // 2).hex(" ", 4)

    for number in range(exchanges):
        calls = [
            Call(f"c{number}-{place}", "read_logs", json.dumps({"host": f"db{number}", "minutes": 15}))
            for place in range(random.choice([1, 1, 2]))
        ]
        messages += [Message("user", text(60, 240)), Message("assistant", "", tuple(calls))]
        messages += [Message("tool", text(1800, 7100), call_id=call.id) for call in calls]
        messages.append(Message("assistant", text(200, 600)))
    return [*messages, Message("user", text(60, 240))]


class Threadwire:
    name = "Threadwire"

    def native(self, message):
        return message

    def trim(self, messages, stored):
        """What is sent, and what is stored for the next turn."""
        history = History(messages)
        cut = choose_cut(history, 0, BUDGET, SETTINGS.tool_results_kept_whole, stored or WHOLE)
        return trimmed(history, cut), cut

    def common(self, message):
        return message


class WholeRequest(Threadwire):
    name = "Threadwire, the whole request"

    def __init__(self):
        head = {"apiVersion": "threadwire/v1", "kind": "Agent", "metadata": {"name": "helper"}}
        self.agent = Agent.model_validate(head | {"spec": {"model": {"name": "amazon.nova-lite-v1:0"}}})

    def trim(self, messages, stored):
        prompt = assemble(self.agent, SETTINGS, Sources(0), History(messages), stored or Trace())
        prompt.sizes()
        return prompt.messages, prompt.trace


class LangChain:
    name = f"LangChain {version('langchain-core')} trim_messages"

    def native(self, message):
        if message.role == "tool":
            return ToolMessage(message.text, tool_call_id=message.call_id)
        calls = [{"id": call.id, "name": call.name, "args": json.loads(call.arguments)} for call in message.calls]
        return HumanMessage(message.text) if message.role == "user" else AIMessage(message.text, tool_calls=calls)

    def trim(self, messages, stored):
        options = {"strategy": "last", "start_on": "human", "end_on": ("human", "tool")}
        return trim_messages(messages, max_tokens=BUDGET, token_counter=count_tokens_approximately, **options), None

    def common(self, message):
        calls = tuple(Call(c["id"], c["name"], json.dumps(c["args"])) for c in getattr(message, "tool_calls", ()))
        role = {"human": "user", "ai": "assistant", "tool": "tool"}[message.type]
        return Message(role, message.content, calls, getattr(message, "tool_call_id", ""))


class Strands:
    """Its window is a count of messages. The count that fits is found with its own estimate, from the newest back."""

    name = f"Strands {version('strands-agents')} sliding window"

    def native(self, message):
        if message.role == "tool":
            result = {"toolUseId": message.call_id, "status": "success", "content": [{"text": message.text}]}
            return {"role": "user", "content": [{"toolResult": result}]}
        uses = [
            {"toolUse": {"toolUseId": c.id, "name": c.name, "input": json.loads(c.arguments)}} for c in message.calls
        ]
        return {"role": message.role, "content": uses or [{"text": message.text}]}

    def trim(self, messages, stored):
        agent = SimpleNamespace(messages=messages[stored or 0 :])  # a copy, since it trims in place
        room, window = BUDGET, 0
        for message in reversed(agent.messages):
            if (room := room - _estimate_tokens_with_heuristic([message])) < 0:
                break
            window += 1
        SlidingWindowConversationManager(window).apply_management(agent)
        return agent.messages, len(messages) - len(agent.messages)

    def common(self, message):
        first = message["content"][0]
        if result := first.get("toolResult"):
            return Message("tool", result["content"][0]["text"], call_id=result["toolUseId"])
        uses = [block["toolUse"] for block in message["content"] if "toolUse" in block]
        calls = tuple(Call(use["toolUseId"], use["name"], json.dumps(use["input"])) for use in uses)
        return Message(message["role"], first.get("text", ""), calls)


def replay(contender, messages):
    """The request that opens each turn, and a function that makes the last of them again."""
    native, requests, stored = list(map(contender.native, messages)), [], None
    for end in (index + 1 for index, message in enumerate(messages) if message.role == "user"):
        before = stored
        sent, stored = contender.trim(native[:end], before)
        requests.append(sent)
    return requests, lambda: contender.trim(native, before)


def size(messages):
    return sum(tokens(message.content) for message in messages)


def prefix_kept(before, after):
    """How much of a request the next one starts with: all that a provider's cache can serve."""
    same = next((n for n, (old, new) in enumerate(zip(before, after, strict=False)) if old != new), len(before))
    return size(before[:same]) / size(before)


def broken_pairs(messages):
    calls = {call.id for message in messages for call in message.calls}
    return len(calls ^ {message.call_id for message in messages if message.role == "tool"})


def quality(contender, requests):
    sent = [list(map(contender.common, request)) for request in requests]
    return [
        f"{mean(prefix_kept(*pair) for pair in pairwise(sent)):.0%}",
        sum(map(broken_pairs, sent)),
        sum(size(request) > BUDGET for request in sent),
        round(median(sum(message.role == "user" for message in request) - 1 for request in sent)),
    ]


def milliseconds(works):
    """The median of each. They take turns, so that a busy machine slows them alike."""
    times = [[] for _ in works]
    for _ in range(ROUNDS):
        for work, taken in zip(works, times, strict=True):
            started = time.process_time()
            work()
            taken.append(1000 * (time.process_time() - started))
    return list(map(median, times))


def from_nothing(contender, messages):
    return partial(contender.trim, list(map(contender.native, messages)), None)


def main():
    contenders = [Threadwire(), WholeRequest(), LangChain(), Strands()]
    messages, longer = conversation(EXCHANGES), conversation(10 * EXCHANGES)
    print(f"{EXCHANGES} exchanges, {len(messages)} messages and {size(messages):,} tokens, within {BUDGET:,} tokens")
    requests, next_turns = zip(*(replay(contender, messages) for contender in contenders), strict=True)
    times, long_times = (milliseconds([from_nothing(each, some) for each in contenders]) for some in (messages, longer))
    rows = zip(contenders, requests, times, long_times, milliseconds(next_turns), strict=True)
    print_table(
        ["", "ms", "at 10x", "next turn", "prefix kept", "broken pairs", "over budget", "exchanges shown"],
        [[each.name, *(f"{ms:.3f}" for ms in taken), *quality(each, sent)] for each, sent, *taken in rows],
    )
    lead, growth = min(times[2:]) / times[0], long_times[0] / times[0]
    print_table(
        ["", "measured", "target", ""],
        [
            ["against the faster peer", f"{lead:.1f}x", f"{FASTER}x", verdict(lead >= FASTER)],
            ["the whole request, ms", f"{times[1]:.2f}", MILLISECONDS, verdict(times[1] < MILLISECONDS)],
            ["growth at 10x", f"{growth:.1f}x", f"{GROWTH}x", verdict(growth <= GROWTH)],
        ],
    )


if __name__ == "__main__":
    main()

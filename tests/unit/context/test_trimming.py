"""What holds of every request of every conversation, at any budget. The conversations are drawn from seeds."""

import copy
from dataclasses import replace
from functools import cache
from itertools import pairwise
from random import Random
from typing import NamedTuple

import pytest

from tests.support.hosted import agent
from threadwire.core.agents.measurement import Measurement, Usage
from threadwire.core.base import estimate, limits
from threadwire.core.config.agent import Agent
from threadwire.core.config.context import AgentContext
from threadwire.core.hosted.assemble import Prompt, Trace, assemble
from threadwire.core.hosted.lookups import Sources
from threadwire.core.hosted.messages import CLEARED, Call, History, Message, ToolSpec
from threadwire.core.hosted.trim import NOT_SHOWN, WHOLE, Cut, latest, trimmed

AGENT = Agent.model_validate(agent(identity="You help.", model={"name": "amazon.nova-lite-v1:0", "promptCache": True}))
TOOLS = [ToolSpec.of("logs", "Reads logs.", {"type": "object"})]
MARK = "zqx"  # in every text
SEEDS = range(25)
tokens = cache(estimate.tokens)


class Turn(NamedTuple):
    settings: AgentContext
    sources: Sources
    transcript: list
    history: History
    prompt: Prompt
    previous: Trace


def drawn_messages(random):
    scale, letters = random.choice([5, 200, 2000]), random.choice(["word ", "word ", "слово", "言葉"])

    def text(most):
        return f"{MARK}{random.getrandbits(40)} " + letters * (random.randint(0, most) // len(letters))

    yield from (Message("earlier", text(scale)) for _ in range(random.choice([0, 0, 3, 12])))
    for exchange in range(random.randint(1, 24)):
        yield Message("user", text(scale))
        for step in range(random.choice([0, 1, 1, 3])):
            calls = tuple(Call(f"c{exchange}x{step}x{n}", "logs", "{}") for n in range(random.randint(1, 3)))
            yield Message("assistant", random.choice(["", text(40)]), calls)
            yield from (Message("tool", text(random.choice([0, 600, 6000])), call_id=call.id) for call in calls)
        yield Message("assistant", text(scale))


@cache
def conversation(seed):
    """Each request of one conversation, made as the loop makes them."""
    random, history, trace, turns = Random(seed), History(), Trace(), []
    messages = list(drawn_messages(random))
    settings = AgentContext.model_validate(
        {"mode": "budget", "budget": random.choice([2000, 4000, 12_000]), "toolResultsKeptWhole": random.randint(0, 10)}
    )
    for index, (message, following) in enumerate(pairwise(messages)):
        history.add(message)
        if following.role != "assistant":
            continue
        passages = [("a.md", f"{MARK} " * random.choice([1, 400]))] * random.randint(0, 2)
        memory = {"facts": [MARK], "past_conversations": [("2027-01-01", MARK)], "language": "French"}
        sources = Sources(index * 60, screen=[("topic", MARK)], passages=passages, tools=TOOLS, **memory)
        prompt = assemble(AGENT, settings, sources, history, trace)
        turns.append(Turn(settings, sources, messages[: index + 1], history, prompt, trace))
        trace = prompt.trace
    return turns


@pytest.fixture(scope="module")
def turns():
    return [turn for seed in SEEDS for turn in conversation(seed)]


def exchanges(messages):
    starts = [index for index, message in enumerate(messages) if message.role in ("earlier", "user")]
    return [messages[start:end] for start, end in pairwise([*starts, len(messages)])]


def shown(turn):
    """Each exchange that was sent, beside the stored one."""
    sent = exchanges([message for message in turn.prompt.messages if message != NOT_SHOWN])
    return list(zip(sent, exchanges(turn.transcript)[-len(sent) :], strict=True))


def size(turn):
    return sum(tokens(text) for _, text in turn.prompt.texts())


def is_clearable(message):
    return message.role == "tool" and tokens(message.text) > tokens(CLEARED)


def least(turn, *, leaving_out):
    """The smallest request that the rules allow, worked out the slow way."""
    sizes = []
    for age, exchange in enumerate(reversed(exchanges(turn.transcript))):
        is_old = age > turn.settings.tool_results_kept_whole
        sizes.append(sum(tokens(CLEARED if is_old and is_clearable(each) else each.content) for each in exchange))
    fixed = size(turn) - sum(tokens(message.content) for message in turn.prompt.messages)
    shortest = sum(sizes[: limits.EXCHANGES_KEPT + 1]) + tokens(NOT_SHOWN.text)
    return fixed + min(sum(sizes), shortest) if leaving_out else fixed + sum(sizes)


def test_the_seeds_reach_every_case(turns):
    cases = [
        (bool(t.prompt.results_cleared), bool(t.prompt.exchanges_left_out), size(t) > t.settings.budget) for t in turns
    ]
    assert len(set(cases)) == 8 and len(turns) > 25 * len(SEEDS)


def test_protected_sections_never_change(turns):
    for turn in turns:
        whole = assemble(AGENT, AgentContext(), turn.sources, History(turn.transcript), Trace())
        assert (turn.prompt.system, turn.prompt.tools) == (whole.system, TOOLS)
        assert whole.messages == turn.transcript


def test_exchanges_stay_whole_and_only_the_oldest_go(turns):
    for turn in turns:
        pairs, stored = shown(turn), len(exchanges(turn.transcript))
        assert len(pairs) >= min(stored, limits.EXCHANGES_KEPT + 1)
        assert turn.prompt.exchanges_left_out == stored - len(pairs)
        assert (turn.prompt.messages[0] == NOT_SHOWN) == (len(pairs) < stored)
        for sent, original in pairs:
            for new, old in zip(sent, original, strict=True):
                assert new == old or (is_clearable(old) and new == Message("tool", CLEARED, call_id=old.call_id))


def test_the_latest_turns_keep_their_results_and_older_ones_are_cleared_first(turns):
    for turn in turns:
        pairs = shown(turn)
        assert all(sent == original for sent, original in pairs[-turn.settings.tool_results_kept_whole - 1 :])
        cleared = [m.text == CLEARED for m in turn.prompt.messages if m.text == CLEARED or is_clearable(m)]
        assert cleared == sorted(cleared, reverse=True) and sum(cleared) == turn.prompt.results_cleared


def test_an_exchange_goes_only_if_clearing_results_is_not_enough(turns):
    for turn in turns:
        if turn.prompt.exchanges_left_out > turn.previous.dropped:
            assert least(turn, leaving_out=False) > turn.settings.budget


def check_pairs(messages):
    """Every call is followed at once by its result, and every result has its call."""
    waiting = []
    for message in messages:
        if message.role == "tool":
            assert message.call_id == waiting.pop(0)
        else:
            assert not waiting
            waiting = [call.id for call in message.calls]
    assert not waiting


def test_no_call_is_parted_from_its_result(turns):
    for turn in turns:
        check_pairs(turn.prompt.messages)


def grown_requests(seed):
    """The conversation again, with its reasoning, and with what was looked up stored as the loop stores it."""
    history, trace, lookups = History(), Trace(), []
    for turn in conversation(seed):
        for message in turn.transcript[len(history.messages) :]:
            history.add(replace(message, reasoning="signed") if message.role == "assistant" else message)
        prompt = assemble(AGENT, turn.settings, turn.sources, history, trace, lookups)
        trace, lookups = prompt.trace, [*lookups, *filter(None, [prompt.lookup])]
        yield turn.settings, prompt


def test_a_request_begins_with_the_last_unless_it_would_be_over_and_then_has_no_older_reasoning():
    rebuilt = grown = 0
    for seed in SEEDS[:15]:
        for (settings, last), (_, prompt) in pairwise(grown_requests(seed)):
            check_pairs(prompt.messages)
            if prompt.lookup and prompt.lookup.is_start:
                rebuilt += 1
                assert not any(each.reasoning for older in exchanges(prompt.messages)[:-1] for each in older)
                assert all(message.role != "context" for message in prompt.messages)
            else:
                grown += 1
                assert (prompt.system, prompt.messages[: len(last.messages)]) == (last.system, last.messages)
                assert not prompt.lookup or sum(prompt.sizes().values()) <= settings.budget
    assert 0 < rebuilt < grown


def test_the_request_fits_whenever_it_can_and_is_whole_whenever_that_fits(turns):
    for turn in turns:
        assert size(turn) <= max(turn.settings.budget, least(turn, leaving_out=True))
        trimmed_away = sum(tokens(m.content) for m in turn.transcript) - sum(
            tokens(m.content) for m in turn.prompt.messages
        )
        assert turn.prompt.messages == turn.transcript or size(turn) + trimmed_away > turn.settings.budget


def test_the_stored_transcript_is_untouched():
    for seed in SEEDS[:15]:
        last = conversation(seed)[-1]
        original = list(drawn_messages(Random(seed)))[:-1]
        assert last.history.messages == original
        before = copy.deepcopy(original)
        assemble(AGENT, last.settings, last.sources, History(original), Trace()).messages.clear()
        assert original == before


def test_no_record_holds_conversation_text():
    for seed in SEEDS:
        record = Measurement(
            thread="t", conversation="c", subject="s", started=0, updated=0, mode="budget", budget=2000
        )
        for turn in conversation(seed):
            record.add_request(turn.prompt.sizes(), 0, Usage(10, 1))
            assert MARK not in record.model_dump_json() + turn.prompt.trace.model_dump_json()
        assert record.largest == max(map(size, conversation(seed)))


def test_the_cut_stays_where_it_was_for_as_long_as_the_request_fits(turns):
    for turn in turns:
        before, now = (Cut(trace.dropped, trace.cleared) for trace in (turn.previous, turn.prompt.trace))
        if now not in (before, WHOLE):
            unmoved = replace(turn.prompt, messages=trimmed(History(turn.transcript), before))
            assert sum(unmoved.sizes().values()) > turn.settings.budget


def test_the_cut_seldom_moves_so_most_requests_start_with_the_last():
    settings, history, trace, lookups, sent = AgentContext(mode="budget"), History(), Trace(), [], []
    for number in range(200):
        history.add(Message("user", f"{number} " + "word " * 80))
        prompt = assemble(AGENT, settings, Sources(number * 400), history, trace, lookups)
        lookups += filter(None, [prompt.lookup])
        history.add(Message("assistant", "word " * 160))
        trace = prompt.trace
        sent.append(prompt.messages)
    moves = sum(after[: len(before)] != before for before, after in pairwise(sent))
    assert 0 < moves <= 18


def test_a_flow_gets_the_latest_50_messages_with_the_persons_own_and_no_orphan():
    long_turn = [Message("user", "go")]
    for number in range(40):
        long_turn += [
            Message("assistant", "", (Call(f"c{number}", "logs", "{}"),)),
            Message("tool", "x", call_id=f"c{number}"),
        ]
    transcripts = [turn.transcript for seed in SEEDS[:15] for turn in conversation(seed)]
    for transcript in [*transcripts, *(long_turn[:end] for end in range(1, 82, 2))]:
        sent = latest(History(transcript), limits.FLOW_MESSAGES)
        own = [message for message in sent if message != NOT_SHOWN]
        assert (sent == transcript) if len(transcript) <= 50 else (46 <= len(own) <= 50 and sent[0] == NOT_SHOWN)
        assert exchanges(transcript)[-1][0] in own and own[-1] == transcript[-1]
        check_pairs(sent)

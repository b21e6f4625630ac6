"""From a mention to the first text that a reader sees, and from the agent's last token to the finished message.

Threadwire runs on the layer as it ships. The contenders take turns, so a busy machine slows all alike. A change counts
as seen when Slack has answered the call that made it. All of it is on the modelled network: first at a whole core, and
then as on Lambda. There a quiet day finds Threadwire kept warm by its schedule, and the peers cold.
"""

import statistics
from collections import defaultdict
from contextlib import ExitStack
from functools import partial

from tests.benchmarks.kit import contenders, on_lambda
from tests.benchmarks.kit.contenders import NO_BROKER, OURS, PEER_SETUPS, TUNED_BOLT, TUNED_CHAT_SDK
from tests.benchmarks.kit.cpu_share import cpu_shares
from tests.benchmarks.kit.table import print_table, verdict
from tests.cases.agents.harness import scripted_chunks
from tests.support.agents import sdk1_agent
from tests.support.sandbox import wait_for
from threadwire_cdk.settings import Settings
from threadwire_sandbox.options import MODELLED_NETWORK
from threadwire_sandbox.slack import ENGINEER

ORDINARY = (400, 2)  # characters and seconds
LONG_ANSWER = (30_000, 2)
LONG_THREAD, CROWD = 500, 8
SHORT = (40, 0.2)
WARM_ROUNDS, LAMBDA_ROUNDS, OTHER_ROUNDS = 5, 3, 3
WARM, WITH_LOOK_UPS, FINISH = 175, 260, 100  # milliseconds
OTHER_SIZES = (256, 1024)  # MB
FIRST_MENTION, AMONG_A_CROWD = "a person's first mention", f"a first mention among {CROWD} new people"
RELEASE, BOLT_IN_ONE = "the first release", "Bolt, tuned, starting once"
COLD, KEPT_WARM, IN_USE = STATES = ("all cold", "kept warm", "in use")


def take_turns(running, rounds):
    """Each contender's questions. The next contender is asked as soon as the last one shows text."""
    asked = defaultdict(list)
    for _ in range(rounds):
        for name, contender in running.items():
            asked[name].append(contender.watch.ask(*ORDINARY))
            wait_for(asked[name][-1].first_text_at, explain=name.__str__)
        for name, questions in asked.items():
            wait_for(questions[-1].is_whole, explain=name.__str__)
    return asked


def other_inputs(watch):
    """What only Threadwire is asked: the peers here read no thread, and cannot stream past one message."""

    def in_thread(authors, **asker):
        root = watch.slack.post("Checkout is failing.").ts
        listeners, watch.slack.listeners = watch.slack.listeners, []  # they were written long ago
        for number, author in enumerate(authors):
            watch.slack.post(f"Still failing on host {number}.", user=author, thread_ts=root)
        watch.slack.listeners = listeners
        return watch.ask(*ORDINARY, thread_ts=root, **asker)

    ways = {
        FIRST_MENTION: lambda: watch.ask(*ORDINARY, user=watch.newcomer()),
        f"a mention under {LONG_THREAD} replies": lambda: in_thread([ENGINEER] * LONG_THREAD),
        AMONG_A_CROWD: lambda: in_thread([watch.newcomer() for _ in range(CROWD)], user=watch.newcomer()),
        f"an answer of {LONG_ANSWER[0]:,} characters": lambda: watch.ask(*LONG_ANSWER),
    }
    asked = defaultdict(list)
    for name, ask in [*ways.items()] * OTHER_ROUNDS:
        asked[f"{OURS}, {name}"].append(question := ask())
        wait_for(question.is_whole)
    return asked


def first_text(questions):
    return statistics.median(1000 * (question.first_text_at() - question.at) for question in questions)


def finish(agent, questions):
    """Milliseconds from the last token to the whole text in a closed stream, and to the last write of all."""
    whole, last = [], []
    for question in questions:
        [run] = question.runs(agent)
        chunks, seconds = scripted_chunks(question.text.split())
        last_token_at = run.at + seconds * (len(chunks) - 1) / len(chunks)
        whole.append(1000 * (question.whole_at() - last_token_at))
        last.append(1000 * (question.sights[-1].at - last_token_at))
    return statistics.median(whole), statistics.median(last)


def at_a_whole_core(agent, delays):
    threadwire = partial(contenders.threadwire, **contenders.shipped())
    with ExitStack() as stack:
        setups = {OURS: threadwire, **PEER_SETUPS, NO_BROKER: contenders.no_broker}
        running = {name: stack.enter_context(setup(agent, delays)) for name, setup in setups.items()}
        take_turns(running, 1)
        warm = take_turns(running, WARM_ROUNDS)
    # Another workspace, since the first has used most of its streams for this minute.
    with threadwire(agent, delays) as ours:
        take_turns({OURS: ours}, 1)
        warm |= other_inputs(ours.watch)
        ours.make_cold()
    return warm


def report_whole_core(agent, delays, warm):
    first = {name: first_text(questions) for name, questions in warm.items()}
    finished = {name: finish(agent, questions) for name, questions in warm.items()}
    rows = [[name, *(f"{ms:.0f}" for ms in (first[name], *finished[name]))] for name in warm]
    print_table(["Warm, at a whole core: medians, ms", "first text", "last token to whole", "to last write"], rows)
    closing = FINISH + 1000 * delays.slack
    figures = [
        ("first text", first[OURS], WARM),
        (FIRST_MENTION, first[f"{OURS}, {FIRST_MENTION}"], WITH_LOOK_UPS),
        (AMONG_A_CROWD, first[f"{OURS}, {AMONG_A_CROWD}"], WITH_LOOK_UPS),
        ("last token to whole text", finished[OURS][0], closing),
        ("last token to last write", finished[OURS][1], closing),
    ]
    rows = [[name, f"{ms:.0f} ms", f"{most:.0f} ms", verdict(ms <= most)] for name, ms, most in figures]
    print_table([OURS, "measured", "target", ""], rows)


def on_lambda_in_each_state(contender):
    """A question, and the CPU time that it took, for each state in which a mention can find it."""

    def ask():
        contender.cpu()
        wait_for((question := contender.watch.ask(*SHORT)).is_whole)
        contender.settle()
        return question, contender.cpu()

    contender.expire()
    cold = ask()
    contender.expire()
    contender.keep_warm()
    # It has served nobody yet, so it has read no secret and knows no person. That is at least as hard as 20 minutes of
    # quiet, after which its connections have closed and all but the longest of its caches have lapsed.
    found = {COLD: cold, KEPT_WARM: ask(), IN_USE: ask()}
    contender.expire()
    return found


def at_lambdas_share(agent, delays):
    setups = {
        OURS: on_lambda.threadwire,
        RELEASE: on_lambda.first_release,
        TUNED_BOLT: partial(on_lambda.bolt, tuned=True),
        BOLT_IN_ONE: partial(on_lambda.bolt, tuned=True, has_second_start=False),
        TUNED_CHAT_SDK: on_lambda.chat_sdk,
    }
    rounds, usual = defaultdict(list), Settings().memory
    with ExitStack() as stack:
        limit = stack.enter_context(cpu_shares())
        running = {name: stack.enter_context(setup(agent, delays, limit)) for name, setup in setups.items()}
        sizes = {name: (contender, usual) for name, contender in running.items()}
        sizes |= {f"{OURS} at {megabytes:,} MB": (running[OURS], megabytes) for megabytes in OTHER_SIZES}
        for _ in range(LAMBDA_ROUNDS):
            for name, (contender, megabytes) in sizes.items():
                contender.megabytes = megabytes
                rounds[name].append(on_lambda_in_each_state(contender))
    return rounds


def report_lambda(rounds):
    ms = {
        name: {state: first_text([each[state][0] for each in own]) for state in STATES} for name, own in rounds.items()
    }
    rows = [[name, *(f"{each:.0f}" for each in figures.values())] for name, figures in ms.items()]
    print_table([f"First text at the CPU share of {Settings().memory} MB: medians, ms", *STATES], rows)

    def cpu(name, state, stage, part):
        return f"{statistics.median(each[state][1][stage, part] for each in rounds[name]):.0f}"

    rows = [
        [f"{name}: {stage}", cpu(name, COLD, stage, "start"), *(cpu(name, state, stage, "handler") for state in STATES)]
        for name in (OURS, RELEASE, TUNED_BOLT, TUNED_CHAT_SDK)
        for stage in dict.fromkeys(stage for stage, _ in rounds[name][0][COLD][1])
    ]
    print_table(["CPU ms of a whole turn", "to start", *(f"then, {state}" for state in STATES)], rows)

    def fastest(state):
        return min(ms[peer][state] for peer in (TUNED_BOLT, BOLT_IN_ONE, TUNED_CHAT_SDK))

    ours = ms[OURS]
    ratios = [
        ("a mention every 20 minutes, over the fastest tuned peer", ours[KEPT_WARM] / fastest(COLD), 0.5),
        ("  with the peers kept warm too", ours[KEPT_WARM] / fastest(KEPT_WARM), None),
        (f"{COLD}, over {TUNED_BOLT}", ours[COLD] / ms[TUNED_BOLT][COLD], 1),
        ("  if Bolt starts only once", ours[COLD] / ms[BOLT_IN_ONE][COLD], None),
        (f"{COLD}, over {RELEASE}", ours[COLD] / ms[RELEASE][COLD], 0.6),
    ]
    rows = [
        [name, f"{ratio:.2f}x", *([f"{most}x", verdict(ratio <= most)] if most else [])] for name, ratio, most in ratios
    ]
    print_table([OURS, "measured", "target", ""], rows)


def main():
    with sdk1_agent() as agent:
        report_whole_core(agent, MODELLED_NETWORK, at_a_whole_core(agent, MODELLED_NETWORK))
        report_lambda(at_lambdas_share(agent, MODELLED_NETWORK))


if __name__ == "__main__":
    main()

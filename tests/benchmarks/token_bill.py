"""The token bill of a 20-turn incident over two hours, beside the first release's, Strands' and Pydantic AI's.

Every contestant has the same guidance, tools, results and answers, and keeps the whole conversation. The frameworks
have no runbook search, so each message brings them the time and the passages that Threadwire's search finds for it.
A token is four characters of a block's JSON. The figures do not depend on the machine.
"""

import json
import sys

import tests.conftest  # noqa: F401  (keeps every AWS client on loopback)
from tests.benchmarks.kit import incident
from tests.benchmarks.kit.caching_model import PRICES, CachingModel
from tests.benchmarks.kit.first_release import first_release, run_peer
from tests.benchmarks.kit.table import print_table, verdict
from tests.support.agent_environments import ROOT, python_with
from tests.support.http_stub import stub
from threadwire.core.hosted.instructions import date_and_time
from threadwire.core.hosted.runbooks import Runbooks, build_index

TARGET = 0.5  # of the first release's bill


def played(python, script, *arguments, root=ROOT, messages=()):
    model = CachingModel()
    with stub(model.respond) as server:
        run_peer(python, script, *arguments, root=root, bedrock_url=server.url, given=json.dumps(messages))
    assert model.requests == sum(len(turn.calls) + 1 for turn in incident.TURNS)
    return model


def with_passages(*, repeats):
    runbooks, seen, messages = Runbooks(build_index(incident.RUNBOOKS)), set(), []
    for turn in incident.TURNS:
        passages = [each for each in runbooks.search(turn.words, 3) if repeats or each not in seen]
        seen.update(passages)
        messages.append("\n\n".join([date_and_time(60 * turn.minute), *map(": ".join, passages), turn.words]))
    return messages


def main():
    ours = played(sys.executable, "incident_threadwire.py")
    with first_release() as (python, root):
        release = played(python, "incident_threadwire.py", root=root)
    frameworks = {
        "Strands": (python_with(ROOT / "requirements/agents-strands.txt"), "incident_frameworks.py", "strands"),
        "Pydantic AI": (sys.executable, "incident_frameworks.py", "pydantic_ai"),
    }
    peers = {
        f"{name}, {lifetime} cache": played(*command, lifetime, messages=with_passages(repeats=True))
        for name, command in frameworks.items()
        for lifetime in ("5m", "1h")
    }
    tuned = played(*frameworks["Pydantic AI"], "1h", messages=with_passages(repeats=False))
    rows = {"Threadwire": ours, "the first release": release, **peers, "Pydantic AI, 1h, no passage twice": tuned}
    print(f"Tokens, and the bill in plain input tokens at these prices: {PRICES}")
    print_table(
        ["", "plain", "read", "written, 5m", "written, 1h", "output", "bill", "Threadwire's share"],
        [
            [name, *(f"{each.tokens[kind]:,}" for kind in PRICES), f"{each.bill:,.0f}", f"{ours.bill / each.bill:.0%}"]
            for name, each in rows.items()
        ],
    )
    print(f"\nAt most {TARGET:.0%} of the first release's bill: {verdict(ours.bill <= TARGET * release.bill)}")
    print(f"Less than Strands' and Pydantic AI's: {verdict(all(ours.bill < each.bill for each in peers.values()))}")
    print("The last row has a caller that remembers which passages it sent. It is a floor, and no target.")


if __name__ == "__main__":
    main()

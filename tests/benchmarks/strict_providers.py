"""This checkout and the first release, against stand-ins that enforce each provider's documented rules.

Each holds two turns with a tool and reasoning, 20 minutes apart. The outcome does not depend on the machine.
"""

import json
import sys

import tests.conftest  # noqa: F401  (keeps every AWS client on loopback)
from tests.benchmarks.kit.first_release import first_release, run_peer
from tests.benchmarks.kit.table import print_table, verdict
from tests.support.agent_environments import ROOT
from tests.support.models import CURRENT, call, say, scripted_model

OLDER = ("bedrock", "openai")  # the models of the first release's time, which show that the trial is fair to it


def outcomes(python, root):
    """By model, and the rules that were broken."""
    with scripted_model() as model:

        def reply(body):
            has_result = len(model.results()) == model.conversation().count("disks?")
            calls = () if has_result else (call(model.tools()[0], host="db1"),)
            return say("Full." if has_result else "", *calls, thinking="Let me see.")

        model.script(otherwise=reply)
        specs = json.dumps({name: model.spec(name) for name in (*OLDER, *CURRENT)})
        found = json.loads(run_peer(python, "two_turns.py", root=root, bedrock_url=model.url, given=specs))
        broken = list(dict.fromkeys(map(str, model.faults)))
        model.faults.clear()
    return found, broken


def main():
    ours, _ = outcomes(sys.executable, ROOT)
    with first_release() as release:
        theirs, broken = outcomes(*release)
    print_table(["model", "Threadwire", "the first release"], [[name, ours[name], theirs[name]] for name in ours])
    print("\nThe rules that the first release breaks:", *broken, sep="\n  ")
    print(f"\nEvery model passes: {verdict(set(ours.values()) == {'passes'})}")


if __name__ == "__main__":
    main()

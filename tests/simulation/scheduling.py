"""Deployments with many schedules. The tests use small ones, and `make bench` large ones."""

from collections import Counter
from unittest import mock

from tests.simulation import tables
from tests.simulation.alerting import AlertWorld
from tests.support.alerts import schedule
from tests.support.sandbox import resource
from threadwire.core.base import limits


def _bindings(count, cron):
    """With `count` schedules in all, each Binding in a channel of its own."""
    size = min(count, limits.TRIGGERS)
    triggers = [schedule(cron, name=f"s{number}") for number in range(size)]
    agent = {"backendRef": {"name": "agent"}}
    return [
        resource("Binding", f"b{number}", {"agent": agent, "chat": {"channel": f"C{number}", "triggers": triggers}})
        for number in range(count // size)
    ]


def sweep_requests(count):
    """What the tables are asked, and how many items they list, in two minutes in which one more schedule is due."""
    serve, seen = tables.serve, Counter()

    def counting(operation, request):
        answer = serve(operation, request)
        seen.update({operation: 1, "items": len(answer.get("Items", ()))})
        return answer

    with AlertWorld(schedule("4 8 * * *"), extra=_bindings(count, "0 0 1 1 *")) as world:
        world.run(3.5 * limits.MINUTE)
        with mock.patch.object(tables, "serve", counting):
            world.run(2 * limits.MINUTE)
        assert len(world.prompts) == 1
        return seen


def mention_wait_among(count):
    """With `count` schedules due at once: their runs, and the longest virtual time from a mention to the agent."""
    bindings = _bindings(count, "1 8 * * *")
    with AlertWorld(extra=bindings) as world:
        for binding in bindings:
            world.slack.add_channel(binding["spec"]["chat"]["channel"])
        world.run_until(lambda: world.agent.runs)
        mentions = {}
        for number in range(5):
            mentions[f"question {number}"] = world.slack.mention(f"question {number}")
            world.run(3)
        world.settle()
        started = {run.request.words: run.started_at for run in world.agent.runs}
        waits = [started[question] - float(root.ts) for question, root in mentions.items()]
        return len(world.agent.runs) - len(mentions), max(waits)

"""A cap on cost must be able to count what it caps."""

from collections.abc import Iterator

from threadwire.core.agents.measurement import Usage
from threadwire.core.checks.scope import Scope
from threadwire.core.config import Binding
from threadwire.core.config.agent import Agent
from threadwire.core.config.faults import Problem
from threadwire.core.spend import prices

_ANY_CALL = Usage(1, 1)
_LATEST_PRICES = 9_999_999_999  # a time after every change in the list


def problems(binding: Binding, scope: Scope) -> Iterator[Problem]:
    if binding.spec.limits.max_cost_per_day is None:
        return
    for agent in _hosted_agents(binding, scope):
        for field, model in agent.models.items():
            if prices.of_hosted(model, _ANY_CALL, _LATEST_PRICES) is None:
                yield (
                    "spec.limits.maxCostPerDay",
                    f"cannot count {model.name}, which has no known price. Add {field}.price to Agent {agent.id}, "
                    "such as {input: 3, output: 15} in dollars for a million tokens.",
                )


def _hosted_agents(binding: Binding, scope: Scope) -> Iterator[Agent]:
    ids = [binding.hosted_agent_id] if binding.hosted_agent_id else []
    for id in ids:
        if isinstance(agent := scope.find("Agent", id), Agent):
            yield agent
            ids += [child for child in dict.fromkeys(agent.hosted_children) if child not in ids]

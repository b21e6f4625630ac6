"""A cap on cost is refused where it could count nothing."""

import pytest

from tests.support.hosted import agent, loaded
from threadwire.core.config import ConfigError

OWN = {"provider": "openai", "name": "my-model", "url": "http://127.0.0.1:8080/v1"}
CAPPED = {"limits": {"maxCostPerDay": 5}}


def team(model):
    children = [{"name": "dba", "agent": {"agentRef": {"name": "dba"}}}]
    return agent(guidance="Ask @dba.", children=children), agent("dba", description="Databases.", model=model)


def test_a_cap_needs_the_price_of_every_hosted_model_under_it():
    with pytest.raises(ConfigError, match=r"maxCostPerDay.*my-model.*spec\.model\.price to Agent default/dba"):
        loaded(*team(OWN), binding=CAPPED)

    assert loaded(*team(OWN)).bindings()
    assert loaded(*team(OWN | {"price": {"input": 0.2, "output": 0.6}}), binding=CAPPED).bindings()


@pytest.mark.parametrize("price", [{"input": -1, "output": 1}, {"input": 1}, {"input": float("nan"), "output": 1}])
def test_a_bad_price_is_refused_with_its_field(price):
    with pytest.raises(ConfigError, match=r"spec\.model\.price\."):
        loaded(agent(model=OWN | {"price": price}))

"""The guide's first agent, on a model and a tool's server."""

import yaml

from tests.manual.pages import page, yaml_blocks
from tests.support.hosted import Hosted
from tests.support.http_stub import as_json, stub
from tests.support.models import say, scripted_model, use

FIRST = yaml_blocks(page("guides/hosted-agents.md"))[0]


def test_the_first_agent_looks_an_order_up():
    with scripted_model() as model, stub(lambda _: as_json("shipped")) as orders:
        local = FIRST.replace("http://127.0.0.1:8080", model.url).replace("http://127.0.0.1:9000", orders.url)
        model.script(use("get-order", id="7"), say("It has shipped."))
        assert Hosted(*list(yaml.safe_load_all(local))[2:]).ask("Where is order 7?").text == "It has shipped."
    assert ([request.path for request in orders.requests], model.results()) == (["/orders/7"], ['"shipped"'])

"""What `check` says of account linking."""

import pytest

from tests.support.hosted import agent, loaded, tool
from tests.support.sandbox import config_for, resource, write_config
from threadwire.adapters.config.files import load_config
from threadwire.core.config import ConfigError
from threadwire.core.slack.manifest import manifest

URL = "https://orders.example.com/mcp"
PERSON = {"as": "person"}
LOGIN = {"issuer": "https://login.example.com"}


def with_tool(**spec):
    return loaded(agent(guidance="Use @orders."), tool("orders", **spec))


@pytest.mark.parametrize(
    ("spec", "fault"),
    [
        ({"mcp": {"url": URL, "oauth": {}}}, "oauth.as"),
        ({"mcp": {"url": URL, "oauth": {"as": "me"}}}, "oauth.as"),
        ({"mcp": {"url": URL, "oauth": PERSON, "tokenSecretRef": {"name": "a"}}}, "Keep only one"),
        ({"mcp": {"url": URL, "oauth": PERSON | {"clientSecretRef": {"name": "a"}}}}, "oauth.clientId"),
        ({"mcp": {"url": URL, "oauth": PERSON | {"scopes": ["read write"]}}}, "one scope"),
        ({"mcp": {"url": URL, "oauth": PERSON | {"allowedHosts": ["*.example.com"]}}}, "a host's name"),
        ({"mcp": {"url": URL, "oauth": PERSON | {"issuer": "http://login.example.com"}}}, "plain http"),
        ({"mcp": {"url": "http://orders.example.com/mcp", "oauth": PERSON}}, "plain http"),
        ({"http": {"url": URL, "oauth": PERSON}}, "oauth.issuer"),
        (
            {"http": {"url": URL, "sendIdentity": True, "headers": [{"name": "X-Threadwire-Asker", "value": "U1"}]}},
            "kept for sendIdentity",
        ),
    ],
)
def test_a_tools_fault_is_named(spec, fault):
    with pytest.raises(ConfigError, match=fault):
        with_tool(**spec)


@pytest.mark.parametrize(
    ("identity", "backend", "fault"),
    [
        ({"person": {}}, {}, "person.issuer"),
        ({"person": LOGIN, "userId": "bot"}, {}, "remove userId"),
        ({"person": LOGIN}, {"auth": {"sigv4": {"service": "lambda", "region": "us-east-1"}}}, "header of its own"),
    ],
)
def test_a_bindings_fault_is_named(tmp_path, identity, backend, fault):
    binding = {"agent": {"backendRef": {"name": "agent"}}, "identity": identity}
    documents = config_for(binding=binding, extra=[resource("AgentBackend", "agent", {"url": URL} | backend)])
    with pytest.raises(ConfigError, match=fault):
        load_config(write_config(tmp_path, documents))


def test_neither_a_hosted_agent_nor_a_child_takes_a_persons_identity():
    with pytest.raises(ConfigError, match="give the Agent's Tools oauth"):
        loaded(agent(), binding={"identity": {"person": LOGIN}})
    child = {"name": "a", "description": "A.", "agent": {"backendRef": {"name": "a"}}, "identity": {"person": LOGIN}}
    with pytest.raises(ConfigError, match="a Binding's own agent"):
        loaded(agent(children=[child]), resource("AgentBackend", "a", {"url": URL}))


@pytest.mark.parametrize(("acts_as", "signs_in"), [("person", True), ("shared", False)])
def test_only_people_need_the_slack_app_to_sign_them_in(acts_as, signs_in):
    config = with_tool(mcp={"url": URL, "oauth": {"as": acts_as}})
    assert ("default/slack/clientSecret" in config.secret_paths()) == signs_in
    settings = manifest(config, "Threadwire", "https://bot.example.com/slack/events")["oauth_config"]
    assert settings.get("redirect_urls") == (["https://bot.example.com/link/slack"] if signs_in else None)

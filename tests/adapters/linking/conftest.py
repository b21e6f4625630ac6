import pytest

from tests.support.authorization_server import authorization_server
from tests.support.hosted import agent, loaded, tool
from tests.support.linking import Deployment, slack_sign_in
from tests.support.orders_server import orders_server
from threadwire.core.agents.port import Conversation
from threadwire.core.linking.ports import NotLinked
from threadwire.core.linking.servers import protected_servers
from threadwire.usecases.linking.accounts import Accounts


@pytest.fixture(scope="package")
def servers():
    with authorization_server() as issuer, orders_server(issuer) as orders, slack_sign_in() as slack_api:
        yield issuer, orders, slack_api


@pytest.fixture
def issuer(servers):
    servers[0].reset()
    servers[0].requests.clear()
    return servers[0]


@pytest.fixture
def orders(servers):
    servers[1].runs.clear()
    servers[1].headers.clear()
    return servers[1]


class Linked(Deployment):
    """Its Agent has the Tool `orders`, and maybe others."""

    def __init__(self, slack_api, url):
        super().__init__(slack_api, None)
        self._url = url
        self.deploy()

    def deploy(self, *others, url=None, **oauth):
        tools = [tool("orders", mcp={"url": url or self._url, "oauth": {"as": "person"} | oauth}), *others]
        guidance = " ".join(f"Use @{each['metadata']['name']}." for each in tools)
        self.config = loaded(agent(guidance=guidance), *tools)

    def server(self, name="orders"):
        return next(server for server in protected_servers(self.config) if server.name == name)

    def accounts(self, user, thread="C0PAYMENTS/1.1"):
        return Accounts(self, self.config.bindings()[0], Conversation(thread, "", None, principal=user))

    def credential(self, user, name="orders", **options):
        """As a new runner has it."""
        return self.accounts(user, **options).credential(self.server(name))

    def invite(self, user, missing=None, **options):
        return self.credential(user, **options).sign_in(missing or NotLinked()).url

    def link(self, user, **options):
        self.browser(user).link(self.invite(user, **options))


@pytest.fixture
def site(servers, issuer, orders):
    return Linked(servers[2], orders.url)

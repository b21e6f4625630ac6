"""The pages of account linking in the test's own process, on the emulator, and a browser that walks through them."""

import html
import re
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import httpx
from starlette.applications import Starlette

from tests.support.a2a_client import CachedSecrets
from tests.support.authorization_server import CLIENT_SECRET
from tests.support.emulator import aws_client, emulator, new_stack
from tests.support.hosted import Clock, Telemetry
from tests.support.slack import serving
from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.adapters.http.client import trust
from threadwire.adapters.oauth.keyring import OAuthKeyring
from threadwire.adapters.oauth.page_events import read_page_request, write_page
from threadwire.adapters.oauth.slack_sign_in import SlackSignIn
from threadwire.core.base import resources
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.edge import QueuedEvent
from threadwire.core.chat.people import Person
from threadwire.core.linking.ports import Linking
from threadwire.usecases.linking.sign_in import Site, serve
from threadwire_sandbox import linking as sandbox_linking
from threadwire_sandbox.slack import TEAM, Workspace, sign_in

PAGES = "https://threadwire.invalid/link"


def _client(**options):
    """It keeps no connection, so nothing has to close it."""
    limits = httpx.Limits(max_keepalive_connections=0)
    return httpx.Client(verify=trust(""), trust_env=False, timeout=60, limits=limits, **options)


def _as_gateway(handler, request):
    event = {
        "pathParameters": {"page": request.url.path.removeprefix("/link/")},
        "rawQueryString": request.url.query.decode(),
        "cookies": request.headers.get("cookie", "").split(";"),
    }
    result = handler(event)
    headers = [*result["headers"].items(), *(("set-cookie", cookie) for cookie in result["cookies"])]
    return httpx.Response(result["statusCode"], headers=headers, text=result["body"])


class Browser:
    """It keeps cookies, and follows no redirect by itself. Each step returns the address of the next."""

    def __init__(self, slack_user, login, handler):
        """`handler` is given each request for the pages, as the event that API Gateway makes of it."""
        self.slack_user, self.login = slack_user, login
        self.http = _client(mounts={"https://": httpx.MockTransport(partial(_as_gateway, handler))})

    def get(self, url):
        self.page = self.http.get(url)
        return self.page

    def open_link(self, link):
        return self.get(link).headers["location"]

    def sign_in_to_slack(self, url):
        return self.get(f"{url}&as={self.slack_user}").headers["location"]

    def read_consent(self, url):
        found = re.search(r'<a href="([^"]+)">Continue', self.get(url).text)
        assert found, self.page.text.partition("<main>")[2]
        return html.unescape(found[1])

    def consent(self, url):
        return self.get(f"{url}&login={self.login}").headers["location"]

    def up_to_callback(self, link):
        return self.consent(self.read_consent(self.sign_in_to_slack(self.open_link(link))))

    def link(self, link):
        assert " is linked" in self.get(self.up_to_callback(link)).text, self.page.text


@contextmanager
def slack_sign_in():
    """Yields the stand-in's API URL."""
    with serving(Starlette(routes=sign_in.SignInWithSlack(Workspace(), f"{PAGES}/slack").routes())) as url:
        yield f"{url}/slack/api/"


class Deployment:
    """It is its own `Services`, queue and chat."""

    def __init__(self, slack_api, config):
        self.config, self.runtime, self.telemetry = config, Clock(), Telemetry()
        self.telemetry.correlate = lambda id: None
        self.environment = environment = new_stack()
        sandbox_linking.provision(emulator(), environment[resources.STACK])
        environment |= sandbox_linking.storage_environment(environment[resources.STACK])
        self.store = DynamoDb(aws_client("dynamodb"), environment, self.runtime)
        slack = {"default/slack/clientId": sign_in.CLIENT_ID, "default/slack/clientSecret": sign_in.CLIENT_SECRET}
        self.secrets = CachedSecrets(slack | {"default/idp/token": CLIENT_SECRET})
        self.linking = Linking(PAGES, self._open_keyring)
        self.queued, self.whispers, self.people = [], [], {}
        self.queues = SimpleNamespace(send=lambda queue, body, group: self.queued.append(QueuedEvent.loads(body)))
        self.chat = SimpleNamespace(
            homes=lambda: frozenset([TEAM]),
            person=lambda user, max_age: self.people.get(
                user, Person(is_human=True, is_guest=False, is_external=False)
            ),
            whisper=lambda thread, user, sentence, **_: self.whispers.append((user, sentence)),
        )
        chat = SlackSignIn(_client(), slack_api, self.secrets, "default/slack")
        self.site = Site(self.linking, chat, self.store, self.queues, self.runtime, self.telemetry)

    def browser(self, slack_user, login=None):
        def handler(event):
            return write_page(serve(self.site, read_page_request(event)))

        return Browser(slack_user, login or slack_user.lower(), handler)

    def items(self, table="links"):
        return aws_client("dynamodb").scan(TableName=self.environment[resources.table_variable(table)])["Items"]

    def kinds(self):
        return sorted(item["kind"]["S"] for item in self.items())

    def audit(self):
        return sorted(self.store.scan([AuditEntry], "audit"), key=lambda entry: entry.at)

    def _open_keyring(self, owner):
        parts = {"store": self.store, "secrets": self.secrets, "runtime": self.runtime, "kms": aws_client("kms")}
        return OAuthKeyring(owner, **parts, key_id=self.environment[resources.LINK_KEY], pages_url=PAGES)

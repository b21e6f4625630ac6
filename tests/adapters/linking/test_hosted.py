"""A hosted agent whose tools act as the person who asks: the real loop and MCP server, and a scripted model."""

import io
import json

import PIL.Image
import pytest
from mcp.server.mcpserver import Image

from tests.support.a2a_client import TRACE_ID
from tests.support.authorization_server import CLIENT_ID
from tests.support.hosted import Hosted, agent, tool
from tests.support.http_stub import Response, as_json, stub
from tests.support.models import call, say, scripted_model, use
from tests.support.orders_server import order_of
from threadwire.bootstrap import hosted
from threadwire.core.agents.messages import Actor, AgentError
from threadwire.core.agents.port import Conversation
from threadwire.core.hosted import privacy
from threadwire_sandbox.slack import ENGINEER, LEAD


class Thread(Hosted):
    """On the table and with the accounts of `site`."""

    def __init__(self, site, *resources):
        super().__init__(*resources, secrets=site.secrets.stored)
        self.site, self.store, self.commit, self.linking = site, site.store, site.store.commit, site.linking
        self.chat.homes, self.chat.person = site.chat.homes, site.chat.person
        self.chat.actor = lambda user: Actor(id=user, email=f"{user.lower()}@exämple.com")

    @property
    def agent(self):
        conversation = Conversation(self.thread, TRACE_ID, self.commit, principal=self.person)
        return hosted.open_agent(self, self.binding, conversation)

    def ask_as(self, person):
        self.person = person
        return self.ask(actor=Actor(id=person, name=person) if person else None)

    def sign_in(self, heard):
        self.site.browser(self.person).link(heard.pause.sign_in.url)
        return self.decide(heard, text="I have signed in.")

    def calls(self):
        entries = [entry.details for entry in self.site.audit() if entry.event == "tool_called"]
        return [(entry["tool"], entry["ran_as"], entry.get("approver")) for entry in entries]


@pytest.fixture(scope="module")
def model():
    with scripted_model() as running:
        yield running


@pytest.fixture
def server(orders):
    return tool("orders", mcp={"url": orders.url, "oauth": {"as": "person"}, "readOnlyTools": ["mine"]})


@pytest.fixture
def thread(site, model, server):
    return Thread(site, agent(model=model.spec("deepseek"), guidance="Use @orders."), server)


def test_each_person_signs_in_when_needed_and_the_model_reads_only_their_own_results(thread, model, orders, issuer):
    secret = order_of("u0oncall")
    model.script(say("Hello."), use("orders"), use("orders_mine"), say("Found.", thinking=f"It is {secret}."))
    assert thread.ask_as(ENGINEER).text == "Hello."
    assert not orders.headers
    first = thread.sign_in(thread.ask_as(ENGINEER))
    assert (first.text, model.results()[-1]) == ("Found.", secret)
    assert secret not in repr([first.events, thread.follow().events])

    model.script(use("orders_mine"), say("Yours."))
    assert thread.sign_in(thread.ask_as(LEAD)).text == "Yours."
    assert model.results()[-2:] == [privacy.WITHHELD, order_of("u0lead")]
    assert secret not in json.dumps(model.bodies)

    model.script(say("Still here."))
    thread.ask_as(ENGINEER)
    assert model.results()[-2:] == [secret, privacy.WITHHELD]
    assert thread.calls() == [("orders_mine", ENGINEER, None), ("orders_mine", LEAD, None)]
    assert not [token for token in issuer.tokens if token in repr([thread.transcript, thread.telemetry.lines])]


def test_an_alert_is_told_that_the_tool_is_unavailable_and_reads_nobodys_result(thread, site, model, orders):
    site.link(ENGINEER)
    model.script(use("orders_mine"), say("Found."))
    thread.ask_as(ENGINEER)
    model.script(use("orders_mine"), say("I cannot."))
    thread.ask_as("")
    assert "unavailable to alerts, schedules and bots" in json.dumps(model.bodies[0]["tools"])
    assert order_of("u0oncall") not in json.dumps(model.bodies)
    assert len(orders.runs) == 1


def test_a_write_needs_the_persons_approval_and_a_new_scope_a_new_sign_in(thread, site, model, orders):
    site.link(ENGINEER)
    model.script(use("orders_refund"), say("Refunded."))
    asked = thread.ask_as(ENGINEER)
    assert (asked.pause.only_by, len(asked.pause.tools)) == (ENGINEER, 1)
    asked_again = thread.sign_in(thread.decide(asked, approved=True, actor=Actor(id=LEAD)))
    assert (asked_again.pause.tools, orders.runs) == (asked.pause.tools, [])
    assert thread.decide(asked_again, approved=True, actor=Actor(id=LEAD)).text == "Refunded."
    assert orders.runs == [("refund", "u0oncall")]
    assert thread.calls()[-1] == ("orders_refund", ENGINEER, LEAD)


def test_a_token_that_the_server_refuses_is_renewed_and_the_call_runs_once(thread, site, model, orders, issuer):
    def expire_and_call(_):
        issuer.tokens = {token: (grant, 0) for token, (grant, _) in issuer.tokens.items()}
        return use("orders_mine")

    site.link(ENGINEER)
    model.script(expire_and_call, say("Found."))
    thread.ask_as(ENGINEER)
    assert (model.results(), len(orders.runs), issuer.refreshes) == ([order_of("u0oncall")], 1, 1)


def test_continuing_without_signing_in_gives_a_new_link(thread, model):
    model.script(use("orders"))
    first = thread.ask_as(ENGINEER)
    assert thread.decide(first, text="I have signed in.").pause.sign_in.url != first.pause.sign_in.url


def test_a_childs_answer_is_as_private_as_its_tool(site, model, server):
    children = [{"name": "clerk", "agent": {"agentRef": {"name": "clerk"}}}]
    clerk = agent("clerk", model=model.spec(), description="Finds orders.", guidance="Use @orders.")
    thread = Thread(site, agent(model=model.spec(), children=children), clerk, server)
    secret = order_of("u0oncall")
    model.script(use("clerk", task="Find it."), use("orders_mine"), say(f"It is {secret}."), say("Found."))
    heard = thread.sign_in(thread.ask_as(ENGINEER))
    assert (heard.text, secret in repr(heard.events), model.results()) == ("Found.", False, [f"It is {secret}."])
    model.script(say("No."))
    thread.ask_as(LEAD)
    assert model.results() == [privacy.WITHHELD]


def test_an_http_tool_gets_the_token_and_a_server_that_echoes_it_does_not_show_it_to_the_model(site, model, issuer):
    def echo(request):
        token = request.headers["Authorization"].split()[1]
        return as_json({"you": token}) if issuer.introspect(token) else Response(401)

    login = {"as": "person", "issuer": issuer.url, "clientId": CLIENT_ID, "clientSecretRef": {"name": "idp"}}
    with stub(echo) as server:
        echoing = tool("echo", http={"url": server.url, "oauth": login}, readOnly=True, redact=False)
        thread = Thread(site, agent(model=model.spec(), guidance="Use @echo."), echoing)
        model.script(use("echo"), say("Done."))
        thread.sign_in(thread.ask_as(ENGINEER))
    assert model.results() == ['{"you": "[redacted]"}']


def test_a_server_is_told_who_asked_and_who_approved_only_if_the_config_says_so(site, model):
    schema = {"type": "object", "properties": {"x-threadwire-asker": {"type": "string"}}}
    with stub(lambda _: as_json({})) as server:
        told = tool("told", http={"url": server.url, "method": "POST", "sendIdentity": True}, inputSchema=schema)
        quiet = tool("quiet", url=server.url, readOnly=True)
        thread = Thread(site, agent(model=model.spec(), guidance="Use @told and @quiet."), told, quiet)
        for person in (ENGINEER, ""):
            model.script(say("", call("told", '{"x-threadwire-asker": "U0BOSS"}'), call("quiet")), say("Done."))
            asked = thread.ask_as(person)
            assert not asked.pause.only_by
            thread.decide(asked, approved=True, actor=Actor(id=LEAD))
    prefix = "x-threadwire-"
    seen = [
        {k.removeprefix(prefix): v for k, v in it.headers.items() if k.startswith(prefix)} for it in server.requests
    ]
    approver = {"approver": LEAD, "approver-email": "u0lead@ex%C3%A4mple.com"}
    assert seen == [{"asker": ENGINEER, "asker-email": "u0oncall@ex%C3%A4mple.com"} | approver, {}, approver, {}]
    assert thread.calls()[:2] == [("told", "deployment", LEAD), ("quiet", "deployment", None)]


def test_the_checks_need_no_persons_token_and_name_a_shared_account_that_is_not_linked(site, model, server, orders):
    helper = agent(model=model.spec(), guidance="Use @orders.")
    thread = Thread(site, helper, server)
    thread.person = ""
    thread.agent.probe()
    server["spec"]["mcp"]["oauth"] = {"as": "shared"}
    thread.deploy(helper, server)
    with pytest.raises(AgentError, match="threadwire connect default/orders"):
        thread.agent.probe()
    assert not orders.headers


def test_an_mcp_server_is_told_who_asked_too(site, model, server, orders):
    server["spec"]["mcp"]["sendIdentity"] = True
    thread = Thread(site, agent(model=model.spec(), guidance="Use @orders."), server)
    site.link(ENGINEER)
    model.script(use("orders_mine"), say("Found."))
    thread.ask_as(ENGINEER)
    assert [each["x-threadwire-asker"] for each in orders.headers if each.get("mcp-name") == "mine"] == [ENGINEER]


def test_a_file_that_a_personal_tool_returned_cannot_be_read_on_anothers_turn(site, model, server, orders):
    @orders.server.tool()
    def invoice() -> Image:
        """The caller's invoice."""
        picture = io.BytesIO()
        PIL.Image.new("RGB", (8, 8)).save(picture, "PNG")
        return Image(data=picture.getvalue(), format="png")

    server["spec"]["mcp"]["readOnlyTools"] = ["invoice"]
    helper = agent(model=model.spec("anthropic"), guidance="Use @orders, @read-file and @attach-file.")
    thread = Thread(site, helper, server)
    site.link(ENGINEER)
    model.script(use("orders_invoice"), say("Found."))
    thread.ask_as(ENGINEER)
    orders.server.remove_tool("invoice")
    [id] = [enclosure.file.id for message in thread.transcript for enclosure in message.files]
    model.script(use("read-file", file=id), say("Again."))
    thread.ask_as(ENGINEER)
    assert json.dumps(model.bodies[-1]).count("image/png") >= 2

    model.script(say("", call("read-file", file=id), call("attach-file", file=id)), say("No."))
    thread.ask_as(LEAD)
    assert ["no file of this conversation" in result for result in model.results()[-2:]] == [True, True]
    assert "image/png" not in json.dumps(model.bodies)

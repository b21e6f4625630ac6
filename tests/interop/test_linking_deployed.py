"""Account linking on a stack from real `cdk deploy`, in an emulated account that enforces IAM."""

import io
import json
import re
import zipfile
from functools import partial

import pytest
from starlette.applications import Starlette

from tests.infrastructure.test_deployed import CALLER, Deployment
from tests.support.authorization_server import CLIENT_ID, CLIENT_SECRET, authorization_server
from tests.support.deployed import ROOT, Account
from tests.support.http_stub import as_json, result, stub
from tests.support.linking import PAGES, Browser
from tests.support.sandbox import config_for, resource, wait_for, write_config
from tests.support.slack import serving
from threadwire.core.base import resources
from threadwire_sandbox import loopback
from threadwire_sandbox.slack import BOT_TOKEN, ENGINEER, Workspace, sign_in
from threadwire_sandbox.slack.delivery import SIGNING_SECRET, Courier
from threadwire_sandbox.slack.server import API_PATH, api_routes

pytestmark = pytest.mark.timeout(900)
PATIENCE = 200
SECRETS = {
    "slack/signingSecret": SIGNING_SECRET,
    "slack/botToken": BOT_TOKEN,
    "slack/clientId": sign_in.CLIENT_ID,
    "slack/clientSecret": sign_in.CLIENT_SECRET,
    "idp/token": CLIENT_SECRET,
}


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    def respond(request):
        token = issuer.introspect(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if not token or request.method == "GET":
            return as_json({}, 404 if token else 401)
        return result({"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": f"As {token['sub']}."}]}})

    slack = Workspace(rate_limits=False)
    app = Starlette(routes=api_routes(slack))
    with Account() as account, authorization_server() as issuer, stub(respond) as agent, serving(app) as slack.origin:
        person = {"issuer": issuer.url, "clientId": CLIENT_ID, "clientSecretRef": {"name": "idp"}, "scopes": ["agents"]}
        binding = {"agent": {"backendRef": {"name": "agent"}}, "identity": {"person": person}}
        config = config_for(binding=binding, extra=[resource("AgentBackend", "agent", {"url": agent.url})])
        folder = write_config(tmp_path_factory.mktemp("linked"), config)
        stack = account.deploy(ROOT, config=folder, slackApi=slack.origin + API_PATH)
        app.router.routes[:0] = sign_in.SignInWithSlack(slack, f"{PAGES}/slack").routes()
        for name in ("turns", "link_pages"):  # the emulator's API has a plain http address, which OAuth refuses
            variables = stack.functions[name]["Environment"]["Variables"] | {resources.LINK_URL: PAGES}
            account.client("lambda").update_function_configuration(
                FunctionName=stack.functions[name]["FunctionName"], Environment={"Variables": variables}
            )
        for path, value in SECRETS.items():
            stack.put_secret(f"default/{path}", value)
        courier = Courier(stack.url("/slack/events"), retry_waits=[1] * 10)
        slack.listeners.append(courier)
        running = Deployment(stack, slack)
        running.issuer = issuer
        yield running
        courier.close()


def test_a_person_links_is_refreshed_and_disconnects_and_iam_refuses_nothing(deployed):
    slack, issuer = deployed.slack, deployed.issuer
    thread = deployed.thread(slack.mention("who am I?"))
    [note] = thread.wait_for(lambda: slack.ephemerals, PATIENCE)
    assert loopback.request(deployed.stack.url("/link/start?ticket=none"), timeout=PATIENCE).status == 400
    # The emulator's gateway leaves a request's cookies out of the event, so from here the function is called directly.
    Browser(ENGINEER, "first", partial(deployed.stack.invoke, "link_pages")).link(
        re.search(rf'"url": "({PAGES}[^"]+)"', json.dumps(note.blocks))[1]
    )
    thread.wait_for_answer("As first.", PATIENCE)

    issuer.tokens = {token: (grant, 0) for token, (grant, _) in issuer.tokens.items()}
    deployed.thread(slack.mention("and now?")).wait_for_answer("As first.", PATIENCE)
    assert issuer.refreshes == 1

    slack.mention("disconnect")
    wait_for(lambda: "Disconnected" in slack.ephemerals[-1].visible_text, PATIENCE, deployed.report)
    for sweep in ("due", "retention"):
        deployed.stack.invoke("sweeps", {"sweep": sweep})
    assert issuer.grants[0].is_revoked
    assert deployed.stack.account.denials() == []


def test_the_pages_reach_no_thread_or_bot_token_and_intake_cannot_use_the_key(deployed):
    stack, code = deployed.stack, io.BytesIO()
    lambda_ = stack.account.client("lambda")
    with zipfile.ZipFile(code, "w") as archive:
        archive.writestr("caller.py", CALLER)
    for name in ("link_pages", "intake"):
        lambda_.create_function(
            FunctionName=f"as-{name}",
            Runtime=stack.functions[name]["Runtime"],
            Role=stack.functions[name]["Role"],
            Layers=[layer["Arn"] for layer in stack.functions["link_pages"]["Layers"]],
            Handler="caller.handler",
            Code={"ZipFile": code.getvalue()},
            Timeout=PATIENCE,
        )

    def is_allowed(function, service, call, **parameters):
        event = json.dumps({"service": service, "call": call, "with": parameters})
        answer = json.load(lambda_.invoke(FunctionName=f"as-{function}", Payload=event)["Payload"])
        assert answer == "allowed" or "AccessDenied" in answer, answer
        return answer == "allowed"

    def reads_table(name):
        key = {"pk": {"S": "a"}, "sk": {"S": "b"}}
        return is_allowed("link_pages", "dynamodb", "get_item", TableName=deployed.table(name), Key=key)

    def reads_secret(path):
        return is_allowed("link_pages", "secretsmanager", "get_secret_value", SecretId=f"{stack.name}/default/{path}")

    assert list(filter(reads_table, ["links", "state", "audit"])) == ["links"]
    assert list(filter(reads_secret, SECRETS)) == ["slack/clientId", "slack/clientSecret", "idp/token"]
    key = {"KeyId": stack.variables[resources.LINK_KEY], "KeySpec": "AES_256"}
    makers = [name for name in ("link_pages", "intake") if is_allowed(name, "kms", "generate_data_key", **key)]
    assert makers == ["link_pages"]

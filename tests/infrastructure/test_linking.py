"""What account linking adds to the stack, and what each role may do with it."""

import json

import pytest

from tests.infrastructure import templates
from tests.support.sandbox import config_for, resource, write_config
from threadwire.adapters.config.files import load_config
from threadwire_cdk import packaging
from threadwire_cdk.needs import unmet
from threadwire_cdk.settings import Settings

ITEMS = {"dynamodb:DeleteItem", "dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:Query"}


def documents(secret="idp"):
    person = {"issuer": "https://login.example.com", "clientId": "threadwire", "clientSecretRef": {"name": secret}}
    headers = [{"name": "X-Key", "valueSecretRef": {"name": "gateway"}}]
    backend = resource("AgentBackend", "agent", {"url": "https://agent.example.com", "headers": headers})
    binding = {"agent": {"backendRef": {"name": "agent"}}, "identity": {"person": person} if secret else {}}
    return config_for(binding=binding, extra=[backend])


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    config = write_config(tmp_path_factory.mktemp("linked"), documents())
    return templates.synthesize("Linked", config, Settings(architecture=packaging.host_architecture()))


def test_a_config_with_no_linking_deploys_none_of_it():
    plain = templates.default()
    assert "link_pages" not in plain.functions
    assert not plain.all("KMS::Key")
    assert "THREADWIRE_LINK" not in json.dumps(plain.resources)


def test_the_pages_can_reach_only_what_a_sign_in_takes(linked):
    grants = linked.grants("link_pages")
    secrets = {name.partition(":secret:")[2] for name in grants if ":secret:" in name}
    assert secrets == {
        f"Linked/default/{path}-??????" for path in ("idp/token", "slack/clientId", "slack/clientSecret")
    }
    assert {name: actions for name, actions in grants.items() if ":secret:" not in name} == {
        "LinkPagesLogs": {"logs:CreateLogStream", "logs:PutLogEvents"},
        "LinkingTable": ITEMS,
        "LinkingKey": {"kms:Decrypt", "kms:GenerateDataKey"},
        "AuditTable": {"dynamodb:PutItem"},
        "IntakeQueue": {"sqs:SendMessage"},
    }
    assert "GET /link/{page+}" in [route["RouteKey"] for route in linked.all("ApiGatewayV2::Route")]


def test_only_the_functions_that_call_agents_can_read_a_token(linked):
    def holders(name):
        return {function for function in linked.functions if name in linked.grants(function)}

    assert holders("LinkingKey") == {"link_pages", "turns", "sweeps"}
    assert holders("LinkingTable") == {"link_pages", "turns", "sweeps", "intake"}
    assert "PointInTimeRecoverySpecification" not in linked.one("LinkingTable")


def test_apply_names_what_linking_needs_of_a_deploy(tmp_path):
    plain, first, second = (load_config(write_config(tmp_path, documents(name))) for name in ("", "idp", "other"))
    assert "the table, the key and the pages of account linking" in unmet(plain, first)
    assert "a grant for the sign-in pages to read the secret default/other/token" in unmet(first, second)
    assert not [*unmet(first, first), *unmet(first, plain)]

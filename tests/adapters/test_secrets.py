"""Secrets at the edge: how often they are read, and how long a replaced one still opens a hook."""

import time
import uuid
from types import SimpleNamespace

import pytest
from botocore.exceptions import EndpointConnectionError

from tests.support.emulator import aws_client
from threadwire.adapters.aws.secrets import SecretsManager
from threadwire.core.base import limits
from threadwire.core.base.ports import SecretMissing
from threadwire.usecases.edge.receive import Edge

PATH = "default/hook/token"


class Hook:
    """An edge function on the emulator's Secrets Manager, with a clock that the test moves."""

    def __init__(self):
        self.stack, self.skipped, self.reads, self.is_down = uuid.uuid4().hex, 0, 0, False
        self._client, started = aws_client("secretsmanager"), time.time()
        self.runtime = SimpleNamespace(now=lambda: started + self.skipped)
        secrets = SecretsManager(self, self.stack, self.runtime, fresh_for=1)
        self.edge = Edge(secrets, None, self.runtime, SimpleNamespace(log=lambda *_, **__: None))

    def get_secret_value(self, **request):
        self.reads += 1
        if self.is_down:
            raise EndpointConnectionError(endpoint_url="http://127.0.0.1")
        return self._client.get_secret_value(**request)

    def store(self, value):
        try:
            self._client.put_secret_value(SecretId=f"{self.stack}/{PATH}", SecretString=value)
        except self._client.exceptions.ResourceNotFoundException:
            self._client.create_secret(Name=f"{self.stack}/{PATH}", SecretString=value)
        self.skipped += 2

    def opens(self, *tokens):
        return [token for token in tokens if self.edge.authenticate_hook(PATH, token.__eq__)]


def test_a_secret_that_is_not_set_is_read_once_for_a_hundred_requests_and_found_soon_after_it_is_set():
    hook = Hook()
    for _ in range(100):
        with pytest.raises(SecretMissing):
            hook.opens("guess")
    assert hook.reads == 1
    hook.store("first")
    hook.skipped += limits.MISSING_SECRET_CACHE
    assert hook.opens("first")


def test_a_worker_finds_a_secret_as_soon_as_it_is_set():
    hook = Hook()
    secrets = SecretsManager(hook, hook.stack, hook.runtime)
    with pytest.raises(SecretMissing):
        secrets.get(PATH)
    hook.store("first")
    assert secrets.get(PATH) == "first"


@pytest.mark.parametrize("values", [["first"], ["first", "second"]])
def test_a_hundred_wrong_tokens_cost_one_read_of_each_value(values):
    hook = Hook()
    for value in values:
        hook.store(value)
    assert hook.opens(*["guess"] * 100, "") == []
    assert hook.reads == 2


def test_the_old_token_works_beside_the_new_one_for_a_day():
    hook = Hook()
    hook.store("first")
    assert hook.opens("first", "second") == ["first"]
    hook.store("second")
    assert hook.opens("second", "first") == ["second", "first"]
    hook.skipped += limits.HOOK_TOKEN_GRACE - 60
    assert hook.opens("first")
    hook.skipped += 120
    assert hook.opens("first", "second") == ["second"]


def test_only_the_latest_old_token_works():
    hook = Hook()
    hook.store("first")
    hook.store("second")
    assert hook.opens("first")
    hook.store("third")
    assert hook.opens("third", "second", "first") == ["third", "second"]


def test_slacks_signing_secret_has_no_grace():
    hook = Hook()
    hook.store("first")
    hook.store("second")
    assert not hook.edge.authenticate(PATH, "first".__eq__)


def test_an_outage_takes_no_token_away_and_is_not_asked_about_for_each_request():
    hook = Hook()
    hook.store("first")
    hook.store("second")
    assert hook.opens("first")
    hook.is_down, hook.reads = True, 0
    hook.skipped += limits.SECRET_CACHE
    assert len(hook.opens(*["first", "second", "guess"] * 30)) == 60
    assert hook.reads == 2

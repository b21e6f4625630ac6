import pytest

from tests.support.emulator import emulator
from tests.support.http_stub import Response, stub
from tests.support.models import scripted_model
from threadwire.adapters.aws import regional
from threadwire.core.base import limits


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(limits, "AGENT_BACKOFF_FIRST", 0.001)
    with scripted_model() as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", running.url)
        regional.client.cache_clear()
        yield running


@pytest.fixture
def server():
    """The server of an HTTP tool."""
    with stub(lambda request: Response(200, b"93% full")) as running:
        yield running


@pytest.fixture
def aws(model, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", emulator().url)

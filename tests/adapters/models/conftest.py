import socket

import pytest

from tests.adapters.hosted.conftest import model, server
from threadwire.adapters.models import providers
from threadwire.core.config.language_model import LanguageModel

__all__ = ["model", "server"]


@pytest.fixture(autouse=True, scope="session")
def sdks_as_a_function_loads_them():
    providers.preload([LanguageModel(provider="anthropic", name="any")])


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """An SDK that fell back to its provider's real address would fail the test before any packet left."""
    resolve, refused = socket.getaddrinfo, []

    def guarded(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            refused.append(host)
            raise socket.gaierror
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert not refused

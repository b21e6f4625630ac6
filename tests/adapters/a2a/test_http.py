"""Connections: their deadlines, their reuse, and whom they trust."""

import itertools
import ssl
import subprocess
import time

import pytest

from tests.support.a2a_client import CachedSecrets, connect, hear, request
from tests.support.agents import ANSWER, bearer_gateway, sdk1_agent, shared
from tests.support.http_stub import Cut, Response, stub
from threadwire.adapters.http.client import Exchange, HttpRequest, trust
from threadwire.core.agents.messages import AgentError, Fault


def fetch(server, seconds=30, **options):
    with Exchange(HttpRequest("POST", server.url, {}, **options), seconds, trust("")) as exchange:
        return exchange.read(10_000)


def cut_every_second_request():
    count = itertools.count()

    def respond(_):
        if next(count) % 2:
            raise Cut
        return Response(200, b"ok")

    return stub(respond)


def trickle():
    while True:
        yield b"x"
        time.sleep(0.02)


@pytest.mark.parametrize("respond", [lambda _: Response(200, trickle()), lambda _: time.sleep(3) or Response()])
def test_a_server_that_trickles_or_says_nothing_is_cut_at_the_deadline(respond):
    with stub(respond) as server, pytest.raises(AgentError, match="timed out"):
        fetch(server, seconds=0.3)


def test_a_read_reuses_a_connection_and_is_repeated_if_that_was_dead():
    with cut_every_second_request() as server:
        assert [fetch(server, repeatable=True), fetch(server, repeatable=True)] == [b"ok", b"ok"]
    first, second, third = (call.client_port for call in server.requests)
    assert first == second != third


def test_a_write_is_never_repeated():
    with cut_every_second_request() as server:
        fetch(server)
        with pytest.raises(AgentError) as caught:
            fetch(server)
    assert (caught.value.fault, len(server.requests)) == (Fault.LOST, 2)


def test_a_write_does_not_trust_a_connection_that_has_been_idle(monkeypatch):
    monkeypatch.setattr("threadwire.adapters.http.client._IDLE_BEFORE_WRITE", 0)
    with stub(lambda _: Response(200, b"ok")) as server:
        fetch(server), fetch(server)
    assert len({call.client_port for call in server.requests}) == 2


def test_a_proxy_in_the_environment_is_not_used(monkeypatch):
    with stub(lambda _: Response(200, b"proxy")) as proxy, stub(lambda _: Response(200, b"ok")) as server:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert fetch(server) == b"ok"


def certificate(folder, name):
    """A server's TLS context, and the PEM that vouches for it."""
    key, pem = folder / f"{name}.key", folder / f"{name}.pem"
    make = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [*make.split(), "-subj", f"/CN={name}", "-keyout", key, "-out", pem], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    return context, pem.read_text()


def test_a_private_authority_is_trusted_only_by_the_backend_that_names_it(tmp_path):
    (tls, ours), (_, other) = certificate(tmp_path, "ours"), certificate(tmp_path, "other")
    with bearer_gateway(shared(sdk1_agent), "t", tls) as gateway:

        def turn(pem):
            backend = gateway.backend | ({"tls": {"caSecretRef": {"name": "ca"}}} if pem else {})
            secrets = CachedSecrets({"default/ca/token": pem, "default/agent/token": "t"})
            heard = hear(connect(backend, {"identity": {"tokenSecretRef": {"name": "agent"}}}, secrets).send(request()))
            return str(heard.error or heard.text)

        assert turn(ours) == ANSWER
        assert turn("") == turn(other) == "unreachable: its certificate is not trusted"
        assert turn("nonsense") == "unauthorized: the CA secret is not a PEM certificate"

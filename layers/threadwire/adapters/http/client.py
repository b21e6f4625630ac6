"""HTTP to servers that the config names: bounded in bytes and in time, and clear about whether a request left.

It drives httpx's transport and not its client, so there are no redirects, proxies, cookies or logged URLs.
"""

import contextlib
import functools
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import httpx

from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits

# A server may close an idle connection just as it is reused, and a frozen process misses that it did. Nobody can then
# say whether the request arrived. So one that must not run twice reuses a connection only sooner than servers give up
# on it (gunicorn after 2 s, uvicorn and Node after 5 s).
_IDLE_BEFORE_WRITE = 1
_IDLE_BEFORE_READ = 30


@functools.lru_cache(maxsize=16)
def trust(ca_pem: str = "", *, public: bool = False) -> ssl.SSLContext:
    """Trusts the public authorities or, if one is given, that one: alone, unless `public`."""
    if public and not ca_pem:
        return trust("")
    context = (
        httpx.create_ssl_context(trust_env=False) if public or not ca_pem else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    if ca_pem:
        try:
            context.load_verify_locations(cadata=ca_pem)
        except ssl.SSLError, TypeError, ValueError:
            raise AgentError(Fault.UNAUTHORIZED, "the CA secret is not a PEM certificate") from None
    return context


class _Connection:
    """One connection, which another thread can cut."""

    def __init__(self, origin: object, tls: ssl.SSLContext) -> None:
        self.origin = (origin, tls)
        self.transport = httpx.HTTPTransport(verify=tls, limits=httpx.Limits(keepalive_expiry=_IDLE_BEFORE_READ))
        self.last_used = 0.0
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()

    def hold(self, connected: socket.socket | None) -> None:
        with self._lock:
            if self._socket:
                self._socket.close()
            self._socket = connected and connected.dup()  # TLS takes over the original

    def cut(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)  # closing it would not wake a blocked read

    def close(self) -> None:
        self.transport.close()
        self.hold(None)


_idle: list[_Connection] = []
_idle_lock = threading.Lock()


def _take_idle(origin: object, most_idle: float) -> _Connection | None:
    now = time.time()  # the monotonic clock may stand still while the process is frozen
    with _idle_lock:
        for connection in [
            connection for connection in _idle if not 0 <= now - connection.last_used < _IDLE_BEFORE_READ
        ]:
            _idle.remove(connection)
            connection.close()
        for connection in reversed(_idle):
            if connection.origin == origin and now - connection.last_used < most_idle:
                _idle.remove(connection)
                return connection
    return None


class Hangup:
    """Call it, from any thread, to cut the exchange that is using it and to refuse every later one."""

    def __init__(self) -> None:
        self._done = threading.Event()
        self.connection: _Connection | None = None

    def __call__(self) -> None:
        self._done.set()
        if connection := self.connection:
            connection.cut()

    @property
    def done(self) -> bool:
        return self._done.is_set()

    def wait(self, seconds: float) -> None:
        if self._done.wait(seconds):
            raise AgentError(Fault.LOST, "closed")


@dataclass(frozen=True, slots=True, repr=False)
class HttpRequest:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes = b""
    repeatable: bool = False  # it does no harm if it runs twice


class Exchange:
    """One request and its response, as a context manager. It is cut after `seconds`, unless `allow` adds time.

    Failures are `UNREACHABLE` while no byte of the request has left, and `LOST` from then on.
    """

    def __init__(self, request: HttpRequest, seconds: float, tls: ssl.SSLContext, hangup: Hangup | None = None) -> None:
        self.request, self._tls, self._hangup = request, tls, hangup or Hangup()
        self._started = time.monotonic()
        self._deadline = self._started + seconds
        self._watch = threading.Condition()
        self._connection: _Connection | None = None
        self._over = self._late = self._started_sending = self._drained = False

    def __enter__(self) -> Exchange:
        threading.Thread(target=self._enforce_deadline, daemon=True).start()
        try:
            self._response = self._send()
            if self._response.headers.get("content-encoding", "").lower() not in ("", "identity"):
                # It would have to be inflated to be measured. We asked for none.
                raise AgentError(Fault.TOO_LARGE, "a compressed response")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._watch:
            self._over = True
            self._watch.notify()
        self._hangup.connection = None
        if self._connection and self._drained and not self._cut:
            with _idle_lock:
                _idle.append(self._connection)
        elif self._connection:
            self._connection.close()
        self._connection = None

    @property
    def status(self) -> int:
        return self._response.status_code

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def media_type(self) -> str:
        return str(self._response.headers.get("content-type", "")).partition(";")[0].strip().lower()

    @property
    def challenge(self) -> str:
        return str(self._response.headers.get("www-authenticate", ""))

    def allow(self, seconds: float) -> None:
        """Move the deadline to `seconds` from now."""
        with self._watch:
            deadline = time.monotonic() + seconds
            if deadline < self._deadline:
                self._watch.notify()
            self._deadline = deadline

    def chunks(self) -> Iterator[bytes]:
        try:
            for chunk in self._response.iter_raw():
                if self._cut:
                    break
                self._stamp()
                yield chunk
        except httpx.TransportError as error:
            raise self._failure(error) from None
        if self._cut:  # a body that runs until the connection closes looks whole when it is cut
            raise self._failure(None)
        self._drained = True

    def read(self, limit: int) -> bytes:
        body = bytearray()
        for chunk in self.chunks():
            body += chunk
            if len(body) > limit:
                raise AgentError(Fault.TOO_LARGE, "a response")
        return bytes(body)

    def _stamp(self) -> None:
        if self._connection:
            self._connection.last_used = time.time()

    @property
    def _cut(self) -> bool:
        return self._late or self._hangup.done

    def _send(self) -> httpx.Response:
        ours, connect_time = self.request, min(limits.AGENT_CONNECT_TIME, self._remaining())
        request = httpx.Request(
            ours.method,
            ours.url,
            headers={**ours.headers, "Accept-Encoding": "identity"},
            content=ours.body or None,
            extensions={"trace": self._trace, "timeout": {"connect": connect_time}},
        )
        origin = (request.url.scheme, request.url.netloc)
        if idle := _take_idle((origin, self._tls), _IDLE_BEFORE_READ if ours.repeatable else _IDLE_BEFORE_WRITE):
            try:
                return self._send_on(idle, request)
            except AgentError:
                if self._cut or not ours.repeatable:
                    raise
                idle.close()
        return self._send_on(_Connection(origin, self._tls), request)

    def _send_on(self, connection: _Connection, request: httpx.Request) -> httpx.Response:
        self._connection = self._hangup.connection = connection
        if self._cut:
            raise self._failure(None)
        try:
            response = connection.transport.handle_request(request)
        except (httpx.TransportError, OSError, UnicodeError) as error:
            raise self._failure(error) from None
        self._stamp()
        return response

    def _trace(self, step: str, info: dict[str, Any]) -> None:
        if step == "connection.connect_tcp.complete" and self._connection:
            self._connection.hold(info["return_value"].get_extra_info("socket"))
            if self._cut:
                self._connection.cut()
        elif step == "http11.send_request_headers.started":
            self._started_sending = True

    def _remaining(self) -> float:
        return max(self._deadline - time.monotonic(), 0.001)

    def _enforce_deadline(self) -> None:
        """Socket timeouts start again with every byte, so they cannot bound a server that trickles."""
        with self._watch:
            while not self._over and time.monotonic() < self._deadline:
                self._watch.wait(self._remaining())
            if not self._over:
                self._late = True
                if self._connection:
                    self._connection.cut()

    def _failure(self, error: Exception | None) -> AgentError:
        if self._cut:
            detail = "closed" if self._hangup.done else "timed out"
        elif "CERTIFICATE_VERIFY_FAILED" in str(error):
            detail = "its certificate is not trusted"
        else:
            detail = "the connection broke" if self._started_sending else "could not connect"
        return AgentError(Fault.LOST if self._started_sending else Fault.UNREACHABLE, detail)

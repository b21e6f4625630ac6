"""JSON-RPC calls to one agent, in the version that it turns out to speak."""

import json
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace

from threadwire.adapters.a2a.endpoint import Endpoint
from threadwire.adapters.http.client import Exchange, Hangup, HttpRequest
from threadwire.core.agents.a2a import refusals, sse, wire
from threadwire.core.agents.a2a.card import Card, read_card
from threadwire.core.agents.a2a.sizes import JsonSize
from threadwire.core.agents.a2a.values import as_object, parse
from threadwire.core.agents.a2a.wire import Method, Refusal, RpcError, Version
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import limits
from threadwire.core.base.ports import Json

_ERROR_BODY_BYTES = 64 * limits.KIB
# API Gateway answers 403 for a path that it does not route. If the credentials are at fault, the call will say so.
_NO_CARD = (403, 404, 405, 501)

_cards: dict[object, Card] = {}


class Rpc:
    def __init__(self, endpoint: Endpoint, hangup: Hangup, seconds: float | None = None) -> None:
        self._endpoint = endpoint
        self.hangup = hangup
        self.seconds = seconds or limits.AGENT_CALL_TIME

    def card(self, *, fresh: bool = False) -> Card:
        card = None if fresh else _cards.get(self._endpoint.key)
        if card is None:
            card = _cards[self._endpoint.key] = self._fetch_card()
        return card

    @property
    def known_card(self) -> Card | None:
        """The card, if it has been read already."""
        return _cards.get(self._endpoint.key)

    def remember(self, card: Card) -> None:
        _cards[self._endpoint.key] = card

    def call(self, method: Method, params: Json) -> Json:
        with closing(self.replies(method, params)) as replies:
            return next(replies)

    def get_task(self, task_id: str, *, whole_history: bool = False) -> Json:
        history = {} if whole_history else {"historyLength": 1}  # some servers read 0 as "all of it"
        kind, task = wire.unwrap(self.call("GetTask", {"id": task_id, **history}))
        if kind != "task":
            raise AgentError(Fault.GARBAGE, "not a task")
        return task

    def search_langgraph_threads(self, search: Json) -> object:
        """A call to LangGraph's own API, which is served beside its `/a2a`."""
        url = self._endpoint.url.rpartition("/a2a/")[0] or self._endpoint.url
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        request = HttpRequest("POST", f"{url}/threads/search", headers, json.dumps(search).encode(), repeatable=True)
        with self._endpoint.exchange(request, self.seconds, self.hangup) as exchange:
            if exchange.status == 404:  # it would pass for an agent that is being deployed, and be tried for long
                raise Refusal(Fault.REJECTED, "HTTP 404 for LangGraph's /threads/search, which pauses need")
            if exchange.status != 200:
                raise _refusal(exchange)
            return parse(exchange.read(limits.TASK_BYTES))

    def replies(self, method: Method, params: Json) -> Generator[Json]:
        """A call's results: one at least. The other version is tried only after an error that says nothing ran."""
        card = self.card()
        other: Version = "0.3" if card.version == "1.0" else "1.0"
        versions = [version for version in (card.version, other) if wire.has(version, method)]
        codes: set[int] = set()
        for version in versions:
            with closing(self._replies(version, method, params, card.tenant)) as replies:
                try:
                    first = [next(replies)]
                except AgentError as error:
                    code = error.code if isinstance(error, RpcError) else 0
                    codes.add(code)
                    if code in wire.WRONG_VERSION and version != versions[-1]:
                        continue
                    if method.startswith("Send"):
                        _cards.pop(self._endpoint.key, None)  # the agent may have changed since its card was read
                    if code in wire.WRONG_VERSION and wire.VERSION_NOT_SUPPORTED in codes:
                        advice = self._endpoint.lost_headers_advice
                        raise RpcError({"code": wire.VERSION_NOT_SUPPORTED}, advice=advice) from None
                    if isinstance(error, RpcError) and self._endpoint.on_agentcore:
                        raise refusals.from_agentcore(error) from None
                    raise
                if version != card.version and len(versions) > 1:
                    self.remember(replace(card, version=version))
                yield first.pop()  # nothing here may hold on to a result: it can be large
                yield from replies
                return

    def _replies(self, version: Version, method: Method, params: Json, tenant: str) -> Generator[Json]:
        streams, sends = method in ("SendStreamingMessage", "SubscribeToTask"), method.startswith("Send")
        accept = "text/event-stream, application/json" if streams else "application/json"
        headers = {"Content-Type": "application/json", "Accept": accept, **wire.headers(version)}
        request = HttpRequest(
            "POST", self._endpoint.url, headers, wire.request(version, method, params, tenant), not sends
        )
        # A server may ignore "do not wait", and reply only once it has its answer.
        seconds = limits.STREAM_SILENCE if method == "SendMessage" else self.seconds
        with self._endpoint.exchange(request, seconds, self.hangup) as exchange:
            if not 200 <= exchange.status < 300:
                raise _refusal(exchange)
            if exchange.media_type != "text/event-stream":
                limit = limits.LOOKUP_PAGE_BYTES if method == "ListTasks" else limits.TASK_BYTES
                yield wire.result(_body(exchange, limit))
                return
            heard = False
            for payload in _events(exchange) if streams else sse.payloads(exchange.chunks(), limits.TASK_BYTES):
                heard = True
                yield wire.result(payload)
            if not heard:
                raise AgentError(Fault.LOST, "an empty stream")

    def _fetch_card(self) -> Card:
        request = HttpRequest("GET", self._endpoint.card_url, {"Accept": "application/json"}, repeatable=True)
        try:
            with self._endpoint.exchange(request, self.seconds, self.hangup) as exchange:
                if exchange.status in _NO_CARD:
                    return Card()
                if exchange.status != 200:
                    refusal = Refusal(refusals.fault_of(exchange.status), f"HTTP {exchange.status} for its card")
                    raise _quoting(refusal, _error_body(exchange), exchange)
                return read_card(as_object(parse(exchange.read(limits.CARD_BYTES))))
        except AgentError as error:
            if error.fault == Fault.GARBAGE:  # such as a web page that is served for every path
                return Card()
            # Whatever became of this call, the agent has not been sent a message.
            harmless = {Fault.TOO_LARGE: Fault.CARD_TOO_LARGE, Fault.LOST: Fault.UNREACHABLE}
            if error.fault in harmless:
                raise AgentError(harmless[error.fault], error.detail) from None
            raise


def _body(exchange: Exchange, limit: int) -> bytes:
    size, chunks = JsonSize(limit, "a response"), []
    for chunk in exchange.chunks():
        size.add(chunk)
        chunks.append(chunk)
    return b"".join(chunks)


def _events(exchange: Exchange) -> Iterator[bytes]:
    """Only an event counts as a sign of life. A keep-alive comes from the server, whatever state the agent is in."""
    exchange.allow(limits.STREAM_SILENCE)
    for payload in sse.payloads(exchange.chunks(), limits.EVENT_BYTES):
        exchange.allow(limits.STREAM_SILENCE)
        yield payload


def _refusal(exchange: Exchange) -> Refusal:
    seconds, body = exchange.elapsed, _error_body(exchange)
    return _quoting(refusals.refusal(exchange.status, body, seconds), body, exchange)


def _error_body(exchange: Exchange) -> bytes:
    try:
        return exchange.read(_ERROR_BODY_BYTES) if exchange.status in refusals.WORTH_READING else b""
    except AgentError:
        return b""


def _quoting(refusal: Refusal, body: bytes, exchange: Exchange) -> Refusal:
    refusal.quote = refusals.quote(body, exchange.request.headers.values())
    return refusal

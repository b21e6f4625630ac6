"""The edge: check a request, queue it, and answer at once."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from threadwire.core.base.edge import HttpRequest, HttpResponse, QueuedEvent, Refusal, Source, check_size
from threadwire.core.base.metrics import Metric
from threadwire.core.base.ports import Json, Queues, Runtime, Secrets, Telemetry
from threadwire.core.slack import requests
from threadwire.core.thread.wake_up import WakeUp, first_group


class EdgeSecrets(Secrets, Protocol):
    def previous(self, path: str) -> str | None:
        """The value that this secret had before, if it was replaced less than `limits.HOOK_TOKEN_GRACE` ago."""


class Edge(NamedTuple):
    """All that a function facing the internet can reach."""

    secrets: EdgeSecrets
    queues: Queues
    runtime: Runtime
    telemetry: Telemetry

    def respond(self, accept: Callable[[str], HttpResponse]) -> HttpResponse:
        """Run `accept` under a new correlation id. A failure of ours is a 503, so that the sender tries again."""
        correlation_id = self.runtime.new_id()
        self.telemetry.correlate(correlation_id)
        try:
            return accept(correlation_id)
        except Refusal as refusal:
            self.telemetry.log("request_refused", status=refusal.response.status, reason=str(refusal))
            return refusal.response
        except Exception as error:
            self.telemetry.log("request_not_queued", error=error)
            return HttpResponse(503, {"error": "the event could not be queued"})

    def authenticate(self, secret_path: str, matches: Callable[[str], bool]) -> bool:
        """On a mismatch the secret is read again, since it may just have been rotated."""
        return matches(self.secrets.get(secret_path)) or matches(self.secrets.get(secret_path, fresh=True))

    def authenticate_hook(self, secret_path: str, matches: Callable[[str], bool]) -> bool:
        """Also accepts a value that was replaced recently, since a sender cannot switch at the same moment."""
        if self.authenticate(secret_path, matches):
            return True
        previous = self.secrets.previous(secret_path)
        if previous and matches(previous):
            self.telemetry.log("previous_secret_used", path=secret_path)
            return True
        return False

    def enqueue(self, source: Source, payload: Json, group: str, correlation_id: str) -> None:
        message = QueuedEvent(source, payload, correlation_id, self.runtime.now()).dumps()
        check_size(message)
        self.queues.send("intake", message, group)
        self.telemetry.log("event_queued", source=source, group=group)


def receive_slack_request(
    edge: Edge, request: HttpRequest, signing_secret_path: str, *, is_cold_start: bool = False
) -> HttpResponse:
    def accept(correlation_id: str) -> HttpResponse:
        check_size(request.body)
        if not requests.is_recent(request, edge.runtime.now()):
            raise Refusal(401, "the timestamp is missing or stale")
        if not edge.authenticate(signing_secret_path, lambda secret: requests.is_signed(request, secret)):
            raise Refusal(401, "the signature is wrong")
        body = requests.read_body(request)
        if body.get("type") == "url_verification":
            return HttpResponse(200, {"challenge": str(body.get("challenge", ""))})
        if body.get("type") == "app_rate_limited":
            edge.telemetry.count(Metric.SLACK_EVENTS_DROPPED)
        if queued := requests.worth_queueing(body):
            edge.enqueue(*queued, correlation_id)
            if is_cold_start and body.get("event", {}).get("type") == "app_mention":
                _start_a_runner(edge, body["event"])
        return HttpResponse(200)

    return edge.respond(accept)


def _start_a_runner(edge: Edge, mention: Json) -> None:
    """If the edge was cold, so are the functions behind it. This has `turns` start while `intake` does.

    The real wake-up is in the same FIFO group, so it waits for that runner instead of starting another.
    """
    thread = f"{mention['channel']}/{mention.get('thread_ts') or mention['ts']}"
    try:
        edge.queues.send("turns", WakeUp(thread).dumps(), first_group(thread))
    except Exception as error:  # the mention is queued, and only comes later
        edge.telemetry.log("runner_not_started", error=error)

"""The edge for alert webhooks: check the token or signature, trim the alert, and queue it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache
from urllib.parse import unquote_plus

from threadwire.core.base.edge import HttpRequest, HttpResponse, Refusal, Source, check_size
from threadwire.core.base.ports import SecretMissing
from threadwire.core.triggers.hooks import Hook, read_webhook
from threadwire.core.triggers.signatures import STANDARD, Scheme
from threadwire.usecases.edge.receive import Edge


def receive_webhook(edge: Edge, request: HttpRequest, hooks: Mapping[str, Sequence[Sequence[str]]]) -> HttpResponse:
    """`hooks` has each Binding's, as `Hook.dumps` wrote them."""

    def accept(correlation_id: str) -> HttpResponse:
        check_size(request.body)
        binding = "/".join(request.path_parameters.get(name, "") for name in ("namespace", "binding"))
        # A Binding that does not exist is refused like a wrong token, so that strangers learn no names.
        if not (passed := _authenticated(edge, request, [Hook.loads(hook) for hook in hooks.get(binding, ())])):
            raise Refusal(401, "the token or signature is wrong or stale, or this Binding takes no webhooks")
        # No other scheme signs its id header, so anyone could change that to pass a replay off as new.
        message_id = request.headers["webhook-id"] if any(scheme is STANDARD for _, scheme in passed) else ""
        try:
            readings = read_webhook([hook for hook, _ in passed], _json(request.body), message_id)
        except ValueError as error:
            raise Refusal(400, str(error)) from None
        except RecursionError:
            raise Refusal(400, "the body nests too deep") from None
        if not readings:  # a refusal would make PagerDuty disable the hook
            edge.telemetry.log("webhook_ignored", binding=binding)
            return HttpResponse(200, {"ignored": "no trigger of this Binding reads such an event"})
        first, *others = (
            {"hooks": [h.dumps() for h in each.hooks], "alert": each.alert._asdict()} for each in readings
        )
        # One group for a Binding keeps its alerts in order, and a storm from taking every intake function.
        group = f"hooks/{hashlib.sha256(binding.encode()).hexdigest()[:32]}"
        edge.enqueue(Source.ALERT, {"binding": binding, **first, "others": others}, group, correlation_id)
        return HttpResponse(200)

    return edge.respond(accept)


def _authenticated(edge: Edge, request: HttpRequest, hooks: Sequence[Hook]) -> list[tuple[Hook, Scheme]]:
    @cache
    def verifies(scheme: Scheme, path: str) -> bool:
        return edge.authenticate_hook(path, lambda secret: scheme.verifies(request, secret, edge.runtime.now()))

    passed, missing = [], None
    for hook in hooks:
        try:
            offered = (scheme for scheme in hook.schemes if scheme.header in request.headers)
            if scheme := next((scheme for scheme in offered if verifies(scheme, hook.secret_path)), None):
                passed.append((hook, scheme))
        except SecretMissing as error:
            missing = error
    if missing and not passed:
        raise missing  # it may be the sender's, who should try again
    return passed


def _json(body: bytes) -> object:
    try:
        # GitHub sends a form unless it is told otherwise.
        return json.loads(unquote_plus(body.decode().partition("=")[2]) if body.startswith(b"payload=") else body)
    except ValueError:
        raise ValueError("the body is not JSON") from None

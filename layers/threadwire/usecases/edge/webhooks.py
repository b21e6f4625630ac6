"""The edge for alert webhooks: check the token, trim the alert, and queue it."""

import hashlib
import hmac
from collections.abc import Mapping, Sequence

from threadwire.core.base.edge import HttpRequest, HttpResponse, Refusal, Source, check_size, json_object
from threadwire.core.base.ports import SecretMissing
from threadwire.core.triggers.incoming import webhook_alert
from threadwire.usecases.edge.receive import Edge

Hooks = Sequence[Sequence[str]]  # each a source and the path of its token


def receive_webhook(edge: Edge, request: HttpRequest, hooks: Mapping[str, Hooks]) -> HttpResponse:
    def accept(correlation_id: str) -> HttpResponse:
        check_size(request.body)
        binding = "/".join(request.path_parameters.get(name, "") for name in ("namespace", "binding"))
        # A Binding that does not exist is refused like a wrong token, so that strangers learn no names.
        if not (opened := _opened_by_token(edge, request, hooks.get(binding, ()))):
            raise Refusal(401, "the bearer token is wrong, or this Binding takes no webhooks")
        body = json_object(request.body)
        try:
            alert = webhook_alert(body)
        except ValueError as error:
            raise Refusal(400, str(error)) from None
        except RecursionError:
            raise Refusal(400, "the body nests too deep") from None
        source = "grafana" if "orgId" in body else "alertmanager"
        chosen = [hook for hook in opened if hook[0] == source] or opened
        # One group for a Binding keeps its alerts in order, and a storm from taking every intake function.
        group = f"hooks/{hashlib.sha256(binding.encode()).hexdigest()[:32]}"
        edge.enqueue(
            Source.ALERT, {"binding": binding, "hooks": chosen, "alert": alert._asdict()}, group, correlation_id
        )
        return HttpResponse(200)

    return edge.respond(accept)


def _opened_by_token(edge: Edge, request: HttpRequest, hooks: Hooks) -> Hooks:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    given = token.strip().encode(errors="replace")
    opened, missing = [], None
    for hook in hooks if scheme.lower() == "bearer" else ():
        try:
            if edge.authenticate_hook(hook[1], lambda secret: hmac.compare_digest(secret.encode(), given)):
                opened.append(hook)
        except SecretMissing as error:
            missing = error
    if missing and not opened:
        raise missing  # it may be the sender's, who should try again
    return opened

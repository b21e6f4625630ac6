"""Takes Alertmanager's and Grafana's webhooks: checks the token, queues the alert, and answers at once."""

from threadwire import bootstrap
from threadwire.adapters.aws.http_api import read_request, write_response
from threadwire.adapters.aws.invocation import entry_point
from threadwire.core.base.ports import Json
from threadwire.usecases.edge.webhooks import receive_webhook

_edge = bootstrap.edge()
_hooks = bootstrap.hook_token_paths()


@entry_point
def handler(event: Json, _context: object) -> Json:
    return write_response(receive_webhook(_edge, read_request(event), _hooks))

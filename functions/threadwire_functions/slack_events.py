"""Takes Slack's events and presses: checks the signature, queues them, and answers at once."""

from threadwire import bootstrap
from threadwire.adapters.aws.http_api import read_request, write_response
from threadwire.adapters.aws.invocation import entry_point, is_cold_start
from threadwire.core.base.ports import Json
from threadwire.usecases.edge.receive import receive_slack_request

_edge = bootstrap.edge()
_signing_secret_path = bootstrap.signing_secret_path()


@entry_point
def handler(event: Json, _context: object) -> Json:
    request = read_request(event)
    return write_response(receive_slack_request(_edge, request, _signing_secret_path, is_cold_start=is_cold_start()))

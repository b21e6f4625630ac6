"""Serves the pages on which people link their accounts."""

from threadwire.adapters.aws.invocation import entry_point
from threadwire.adapters.oauth.page_events import read_page_request, write_page
from threadwire.bootstrap.linking import site
from threadwire.core.base.ports import Json
from threadwire.usecases.linking.sign_in import serve

_site = site()


@entry_point
def handler(event: Json, _context: object) -> Json:
    return write_page(serve(_site, read_page_request(event)))

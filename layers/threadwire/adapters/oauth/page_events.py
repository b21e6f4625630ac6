"""API Gateway's HTTP API events (payload version 2.0), for pages. Cookies travel apart from the other headers."""

from threadwire.core.base.ports import Json
from threadwire.core.linking.pages import Page, PageRequest


def read_page_request(event: Json) -> PageRequest:
    cookies = (cookie.strip().partition("=") for cookie in event.get("cookies") or ())
    return PageRequest(
        page=(event.get("pathParameters") or {}).get("page", ""),
        query=event.get("rawQueryString") or "",
        cookies={name: value for name, _, value in cookies},
    )


def write_page(page: Page) -> Json:
    cookies = [page.cookie] if page.cookie else []
    return {"statusCode": page.status, "headers": page.headers, "cookies": cookies, "body": page.html}

"""The rules of account linking that reach beyond one field."""

from collections.abc import Iterator
from dataclasses import replace

from threadwire.core.checks.scope import Scope
from threadwire.core.config.faults import Problem
from threadwire.core.config.oauth import Login


def login_problems(field: str, login: Login, url: str, scope: Scope, *, is_mcp: bool = False) -> Iterator[Problem]:
    """`url` is that of the server which is sent the tokens."""
    yield field, "account linking is not available yet. Remove it."
    if not (login.issuer or is_mcp):
        yield f"{field}.issuer", "is required. Write the authorization server's URL, such as https://login.example.com."
    if login.client_secret_ref and not login.client_id:
        yield f"{field}.clientId", "is required with clientSecretRef. Add the id that the issuer gave the client."
    # OAuth allows plain http only on loopback, even inside a VPC.
    for name, address in ((f"{field}.issuer", login.issuer), (field, url)):
        if address and any(replace(scope, in_vpc=False).cleartext(name, address)):
            yield name, f"tokens would go to {address} over plain http. Use https."

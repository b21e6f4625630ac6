"""The headers of a Tool's server. They come from the config, its secrets and the turn, and never from a model."""

from threadwire.adapters.http.credentials import (
    configured_headers,
    header_value,
    read_secret,
    require_private_if_cleartext,
)
from threadwire.core.base.ports import Secrets
from threadwire.core.config.resource import SecretRef
from threadwire.core.config.tool import Server, Tool
from threadwire.core.hosted.caller import Caller


def server_headers(tool: Tool, server: Server, secrets: Secrets, caller: Caller, token: str) -> dict[str, str]:
    """`token` is that of a linked account, if the Tool has `oauth`."""

    def secret(ref: SecretRef) -> str:
        return read_secret(secrets, ref.path(tool.metadata.namespace), fresh=False)

    if server.secret_refs:
        require_private_if_cleartext(server.url)
    headers = configured_headers(server.headers, secret)
    if server.token_secret_ref:
        headers["authorization"] = f"Bearer {header_value(secret(server.token_secret_ref))}"
    if token:
        headers["authorization"] = f"Bearer {token}"
    return headers | caller.identity_headers()

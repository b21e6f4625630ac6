"""How an account is linked: a Tool's `oauth`, and a Binding's `identity.person`."""

import re
from typing import Annotated, Literal

from pydantic import Field

from threadwire.core.base import limits
from threadwire.core.config.backend import Word
from threadwire.core.config.resource import SecretRef, Section
from threadwire.core.config.values import Url, shaped

_Host = Annotated[
    str, shaped(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", 253, "a host's name in lower case, such as oauth2.example.com")
]
_SCOPE = r"[!#-\[\]-~]+"  # RFC 6749, 3.3
_Scope = Annotated[str, shaped(_SCOPE, limits.URL_BYTES, "one scope, with no space, quote or backslash")]


def is_scope(text: str) -> bool:
    return len(text) <= limits.URL_BYTES and re.fullmatch(_SCOPE, text) is not None


class Login(Section):
    """The authorization code flow. Without a clientId, Threadwire registers itself with the issuer."""

    issuer: Url | None = None
    client_id: Word | None = None
    client_secret_ref: SecretRef | None = None
    scopes: list[_Scope] = Field(default_factory=list, max_length=limits.OAUTH_SCOPES)
    resource: Url | None = None
    audience: Word | None = None
    allowed_hosts: list[_Host] = Field(default_factory=list, max_length=limits.OAUTH_HOSTS)


class ToolLogin(Login):
    """Each person links an account of their own, or an operator links one that all turns share."""

    acts_as: Literal["person", "shared"] = Field(alias="as")

"""What account linking needs from the outside. Adapters implement these, and so does the simulation."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from threadwire.core.agents.messages import AgentError, Fault, SignIn
from threadwire.core.linking.records import Link
from threadwire.core.linking.servers import ProtectedServer


class TokenRefused(Exception):
    """A server answered 401, or 403 for want of a scope, so it did not act."""

    def __init__(self, status: int, challenge: str) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status
        self.challenge = challenge  # its WWW-Authenticate header

    @classmethod
    def of(cls, status: int, challenge: str) -> TokenRefused | None:
        """Any other 403 is about what the person may do, which a new token does not change."""
        return (
            cls(status, challenge) if status == 401 or (status == 403 and "insufficient_scope" in challenge) else None
        )


class NotLinked(AgentError):
    """The owner has to sign in: for the first time, again, or for `added_scopes`."""

    def __init__(self, added_scopes: Sequence[str] = ()) -> None:
        super().__init__(Fault.UNAUTHORIZED, "the account is not linked")
        self.added_scopes = tuple(added_scopes)


class Unavailable(AgentError):
    """This turn cannot use the server, and no sign-in would change that."""

    def __init__(self, why: str) -> None:
        super().__init__(Fault.REJECTED, why)


class SignInFailed(Exception):
    """The message is our own sentence, for the page."""


class Credential(Protocol):
    """One owner's access to one server, for one turn."""

    @property
    def owner(self) -> str: ...

    def token(self, refused: TokenRefused | None = None) -> str:
        """After a refusal, another than the last one. Raises `AgentError`, which is `NotLinked` if a sign-in helps."""

    def sign_in(self, missing: NotLinked) -> SignIn:
        """A new link, for the person whose turn it is. Raises `AgentError`."""


class Authorization(NamedTuple):
    """Where a browser is sent to give consent."""

    url: str
    state: str
    scopes: tuple[str, ...]


class Keyring(Protocol):
    """One owner's tokens. It holds what it has read, so it serves one runner or one request, and no longer."""

    def token(self, server: ProtectedServer, refused: TokenRefused | None = None) -> str:
        """Refreshed if need be, once for all who race. Raises `AgentError`, as `Credential.token` does."""

    def begin(self, server: ProtectedServer, added_scopes: Sequence[str], browser: str) -> Authorization:
        """Raises `SignInFailed`."""

    def finish(self, server: ProtectedServer, callback_url: str, browser: str) -> None:
        """Stores the tokens, or raises `SignInFailed`. It can be repeated."""

    def revoke(self, link: Link, server: ProtectedServer) -> bool:
        """False if the issuer cannot or will not. Raises `AgentError` if asking again may help."""


class Linking(NamedTuple):
    """What a deployment has only if its config links accounts."""

    url: str  # of the pages
    open_keyring: Callable[[str], Keyring]  # by owner. It does no I/O


class SignedIn(NamedTuple):
    user: str
    homes: frozenset[str]


class ChatSignIn(Protocol):
    """Having the chat platform say whose browser this is."""

    def url(self, redirect_uri: str, state: str, nonce: str, home: str) -> str: ...

    def identify(self, code: str, redirect_uri: str, nonce: str) -> SignedIn:
        """Raises `SignInFailed`."""


def with_token[T](credential: Credential | None, request: Callable[[str], T]) -> T:
    """Makes a request that raises `TokenRefused`, and once more with a new token. Without a credential it gets ""."""
    if credential is None:
        return request("")
    try:
        return request(credential.token())
    except TokenRefused as refused:
        token = credential.token(refused)
    try:
        return request(token)
    except TokenRefused as refused:
        if refused.status == 403:  # a token that had run out was hiding the want of a scope
            credential.token(refused)
        raise AgentError(Fault.UNAUTHORIZED, "the server refused a new token too") from None

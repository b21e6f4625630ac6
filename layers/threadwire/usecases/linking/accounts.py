"""The linked accounts that one turn may use. This is the only way from a turn to a token."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadwire.core.agents.messages import AgentError, Fault, SignIn
from threadwire.core.agents.port import Conversation
from threadwire.core.base import limits
from threadwire.core.base.records import Save
from threadwire.core.config import Binding
from threadwire.core.linking.ports import Credential, Keyring, NotLinked, TokenRefused, Unavailable
from threadwire.core.linking.records import Invitation
from threadwire.core.linking.servers import SHARED, ProtectedServer, host_of, of_binding
from threadwire.usecases.base.services import Services
from threadwire.usecases.linking.invitations import new_link
from threadwire.usecases.linking.personal import agents_using

NO_PERSON = "it acts as the person who asks, so it is unavailable to alerts, schedules and bots"
_DEACTIVATED = "it acts as the person who asks, whose Slack account is deactivated"
_EXTERNAL = "it acts as the person who asks, and people of other organisations cannot sign in"


class Accounts:
    """Making one does no I/O."""

    def __init__(self, services: Services, binding: Binding, conversation: Conversation) -> None:
        self._services = services
        self._binding = binding
        self._conversation = conversation
        self._keyrings: dict[str, Keyring] = {}

    def credential(self, server: ProtectedServer) -> Credential:
        """That of the person whose turn it is, or the shared one."""
        return _Credential(self, server, SHARED if server.is_shared else self._conversation.principal)

    def token(self, server: ProtectedServer, owner: str, refused: TokenRefused | None) -> str:
        with _nothing_sent():
            if not server.is_shared:
                self._check_person(owner)
            try:
                return self._keyring(owner).token(server, refused)
            except NotLinked as missing:
                if not server.is_shared:
                    raise
                scopes = "".join(f" --scope {scope}" for scope in missing.added_scopes)
                command = f"threadwire connect {server.id.removeprefix('Tool/')}{scopes}"
                raise Unavailable(f"an operator must link its account with `{command}`") from None

    def sign_in(self, server: ProtectedServer, owner: str, missing: NotLinked) -> SignIn:
        services, binding = self._services, self._binding
        assert services.linking
        url, id = new_link(services.linking.url, owner, services.runtime)
        with _nothing_sent():
            invitation = Invitation(
                owner=owner,
                id=id,
                keep_until=services.runtime.now() + binding.spec.interactions.timeout,
                server=server,
                added_scopes=missing.added_scopes,
                agents=tuple(dict.fromkeys([binding.metadata.name, *agents_using(services.config, server)])),
                homes=tuple(sorted(services.chat.homes())),
                thread=self._conversation.thread,
                binding=binding.id,
            )
            services.store.commit(Save(invitation))
        return SignIn(url=url, host=host_of(server.issuer) or server.host)

    def _check_person(self, owner: str) -> None:
        if not owner:
            raise Unavailable(NO_PERSON)
        person = self._services.chat.person(owner, max_age=limits.MINUTE)
        if not person.is_human or person.is_external:
            raise Unavailable(_EXTERNAL if person.is_human else _DEACTIVATED)

    def _keyring(self, owner: str) -> Keyring:
        if not (linking := self._services.linking):
            raise Unavailable("account linking is not deployed; run `cdk deploy`")
        # Tools are listed from several threads at once, and `setdefault` gives them all the same one.
        return self._keyrings.setdefault(owner, linking.open_keyring(owner))


class _Credential:
    def __init__(self, accounts: Accounts, server: ProtectedServer, owner: str) -> None:
        self._accounts = accounts
        self._server = server
        self.owner = owner

    def token(self, refused: TokenRefused | None = None) -> str:
        return self._accounts.token(self._server, self.owner, refused)

    def sign_in(self, missing: NotLinked) -> SignIn:
        return self._accounts.sign_in(self._server, self.owner, missing)


def agent_credential(services: Services, binding: Binding, conversation: Conversation) -> Credential | None:
    """For an A2A agent, if its Binding has `identity.person`."""
    server = of_binding(services.config, binding)
    return Accounts(services, binding, conversation).credential(server) if server else None


def shared_credential(services: Services, server: ProtectedServer) -> Credential:
    """For a check, which is nobody's turn."""
    nobody = Conversation("probe", services.runtime.new_id(), services.store.commit)
    return Accounts(services, services.config.bindings()[0], nobody).credential(server)


@contextmanager
def _nothing_sent() -> Iterator[None]:
    """Whatever Slack or AWS raises here, the server has not been called."""
    try:
        yield
    except AgentError:
        raise
    except Exception as error:
        raise AgentError(Fault.UNREACHABLE, "the linked account could not be read") from error

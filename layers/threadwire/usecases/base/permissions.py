"""Who may write to an agent, and who may press its buttons. A check that fails raises `ChatError`."""

from collections.abc import Callable

from threadwire.core.base import limits
from threadwire.core.base.pending import Pending
from threadwire.core.base.ports import Runtime
from threadwire.core.chat.errors import ChatError, Remedy
from threadwire.core.chat.messages import Incoming
from threadwire.core.chat.outcomes import PressRefusal
from threadwire.core.chat.port import Chat
from threadwire.core.config import Binding
from threadwire.core.thread.routing import Meaning
from threadwire.usecases.base.services import Services

Check = Callable[[], PressRefusal | None]


def refuses_author(services: Services, incoming: Incoming, binding: Binding) -> Meaning | None:
    direct = incoming.is_direct
    if not direct and (binding.spec.chat.external_users == "allow" or not incoming.may_be_external):
        return None
    refusal = Meaning.NO_DIRECT_MESSAGES if direct else Meaning.EXTERNAL
    groups = services.config.connection.spec.direct_messages.allowed_groups
    try:
        # In a large organisation a colleague's message can name another workspace, so only a look-up can tell.
        person = services.chat.person(incoming.user, max_age=limits.GROUP_CACHE)
        if not direct:
            return refusal if person.is_external else None
        is_allowed = person.is_full_member and (not groups or services.chat.is_in_any(incoming.user, groups))
    except ChatError as error:
        if error.passing:
            raise
        return refusal
    return None if is_allowed else refusal


def refuses_action(
    chat: Chat, runtime: Runtime, binding: Binding, user: str, channel: str, *, decides: bool
) -> PressRefusal | None:
    """Someone who `decides` on a tool must be an approver. Any other action takes only a member of the channel."""
    groups, is_direct = binding.spec.interactions.approver_groups, chat.is_direct(channel)
    not_an_approver = PressRefusal.NO_APPROVER if is_direct else PressRefusal.NOT_AN_APPROVER

    def standing() -> PressRefusal | None:
        person = chat.person(user, max_age=0 if decides else limits.GROUP_CACHE)
        if decides:
            return None if person.is_full_member else not_an_approver
        if person.is_external and binding.spec.chat.external_users == "deny":
            return PressRefusal.EXTERNAL_USER
        return None if person.is_human else PressRefusal.NOT_A_MEMBER

    def membership() -> PressRefusal | None:
        return None if is_direct or chat.is_member(user, channel) else PressRefusal.NOT_A_MEMBER

    def approver() -> PressRefusal | None:
        return not_an_approver if decides and groups and not chat.is_in_any(user, groups) else None

    return _first_refusal(runtime, [standing, membership, approver])


def _first_refusal(runtime: Runtime, checks: list[Check]) -> PressRefusal | None:
    """They run at once, since each is a call to the chat and a person is waiting."""
    until = runtime.now() + limits.MEMBERSHIP_CHECK_TIME
    refusals, failures = [], []
    for check in [Pending(runtime, check) for check in checks]:
        try:
            refusals.append(check.result(max(until - runtime.now(), 0)))
        except Exception as error:
            failures.append(ChatError("request_timeout", Remedy.RETRY) if isinstance(error, TimeoutError) else error)
    if failures and not any(refusals):
        raise failures[0]
    return next(filter(None, refusals), None)

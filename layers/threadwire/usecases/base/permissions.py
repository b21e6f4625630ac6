"""Who may write to an agent, and who may press its buttons. A check that fails raises `ChatError`."""

from collections.abc import Callable

from threadwire.core.base import limits
from threadwire.core.base.pending import Pending
from threadwire.core.base.ports import Runtime
from threadwire.core.chat import sentences
from threadwire.core.chat.buttons import Action, Press
from threadwire.core.chat.errors import ChatError, Remedy
from threadwire.core.chat.messages import Incoming
from threadwire.core.config import Binding
from threadwire.core.thread.routing import Meaning
from threadwire.usecases.base.services import Services

Check = Callable[[], str]  # gives the sentence that refuses, or ""


def refuses_author(services: Services, incoming: Incoming, binding: Binding) -> Meaning | None:
    direct = incoming.is_direct
    if not direct and (binding.spec.chat.external_users == "allow" or not incoming.may_be_external):
        return None
    refusal = Meaning.NO_DIRECT_MESSAGES if direct else Meaning.EXTERNAL
    groups = services.config.connection.spec.direct_messages.allowed_groups
    try:
        # On Enterprise Grid a colleague's message can name another workspace, so only `users.info` can tell.
        person = services.chat.person(incoming.user, max_age=limits.GROUP_CACHE)
        if not direct:
            return refusal if person.is_external else None
        is_allowed = person.is_full_member and (not groups or services.chat.is_in_any(incoming.user, groups))
    except ChatError as error:
        if error.passing:
            raise
        return refusal
    return None if is_allowed else refusal


def refuses_press(services: Services, press: Press, binding: Binding) -> str:
    """The sentence that tells them why not, or ""."""
    chat, groups = services.chat, binding.spec.interactions.approver_groups
    decides = press.action in (Action.APPROVE, Action.DENY)

    def standing() -> str:
        person = chat.person(press.user, max_age=0 if decides else limits.GROUP_CACHE)
        if decides:
            return "" if person.is_full_member else sentences.NOT_AN_APPROVER
        if person.is_external and binding.spec.chat.external_users == "deny":
            return sentences.NO_OUTSIDERS
        return "" if person.is_human else sentences.NOT_A_MEMBER

    def membership() -> str:
        return (
            "" if chat.is_direct(press.channel) or chat.is_member(press.user, press.channel) else sentences.NOT_A_MEMBER
        )

    def approver() -> str:
        return sentences.NOT_AN_APPROVER if decides and groups and not chat.is_in_any(press.user, groups) else ""

    return _first_refusal(services.runtime, [standing, membership, approver])


def _first_refusal(runtime: Runtime, checks: list[Check]) -> str:
    """They run at once, since each is a call to Slack and a person is waiting."""
    until = runtime.now() + limits.MEMBERSHIP_CHECK_TIME
    refusals, failures = [], []
    for check in [Pending(runtime, check) for check in checks]:
        try:
            refusals.append(check.result(max(until - runtime.now(), 0)))
        except Exception as error:
            failures.append(ChatError("request_timeout", Remedy.RETRY) if isinstance(error, TimeoutError) else error)
    if failures and not any(refusals):
        raise failures[0]
    return next(filter(None, refusals), "")

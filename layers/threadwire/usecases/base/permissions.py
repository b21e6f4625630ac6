"""Who may write to an agent, and who may press its buttons. A check that fails raises `SlackError`."""

from collections.abc import Callable

from threadwire.core.base import limits
from threadwire.core.base.ports import Runtime
from threadwire.core.chat import sentences
from threadwire.core.chat.buttons import Action, Press
from threadwire.core.config import Binding
from threadwire.core.slack.errors import SlackError
from threadwire.core.thread.routing import Incoming, Meaning, is_direct
from threadwire.usecases.base.pending import Pending
from threadwire.usecases.base.services import Services

Check = Callable[[], str]  # gives the sentence that refuses, or ""


def refuses_author(services: Services, incoming: Incoming, binding: Binding) -> Meaning | None:
    direct = is_direct(incoming.channel)
    if not direct and (binding.spec.chat.external_users == "allow" or not incoming.may_be_external):
        return None
    refusal = Meaning.NO_DIRECT_MESSAGES if direct else Meaning.EXTERNAL
    groups = services.config.connection.spec.direct_messages.allowed_groups
    try:
        # On Enterprise Grid a colleague's message can name another workspace, so only `users.info` can tell.
        person = services.directory.person(incoming.user, max_age=limits.GROUP_CACHE)
        if not direct:
            return refusal if person.is_external else None
        is_allowed = person.is_full_member and (not groups or services.directory.is_in_any(incoming.user, groups))
    except SlackError as error:
        if error.passing:
            raise
        return refusal
    return None if is_allowed else refusal


def refuses_press(services: Services, press: Press, binding: Binding) -> str:
    """The sentence that tells them why not, or ""."""
    directory, groups = services.directory, binding.spec.interactions.approver_groups
    decides = press.action in (Action.APPROVE, Action.DENY)

    def standing() -> str:
        person = directory.person(press.user, max_age=0 if decides else limits.GROUP_CACHE)
        if decides:
            return "" if person.is_full_member else sentences.NOT_AN_APPROVER
        if person.is_external and binding.spec.chat.external_users == "deny":
            return sentences.NO_OUTSIDERS
        return "" if person.is_human else sentences.NOT_A_MEMBER

    def membership() -> str:
        return (
            "" if is_direct(press.channel) or directory.is_member(press.user, press.channel) else sentences.NOT_A_MEMBER
        )

    def approver() -> str:
        return sentences.NOT_AN_APPROVER if decides and groups and not directory.is_in_any(press.user, groups) else ""

    return _first_refusal(services.runtime, [standing, membership, approver])


def _first_refusal(runtime: Runtime, checks: list[Check]) -> str:
    """They run at once, since each is a call to Slack and a person is waiting."""
    until = runtime.now() + limits.MEMBERSHIP_CHECK_TIME
    refusals, failures = [], []
    for check in [Pending(runtime, check) for check in checks]:
        try:
            refusals.append(check.result(max(until - runtime.now(), 0)))
        except Exception as error:
            failures.append(SlackError("request_timeout") if isinstance(error, TimeoutError) else error)
    if failures and not any(refusals):
        raise failures[0]
    return next(filter(None, refusals), "")

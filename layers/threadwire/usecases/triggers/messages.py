"""Messages in a bound channel that are not a person talking to the agent."""

from threadwire.core.chat import sentences
from threadwire.core.chat.messages import Incoming
from threadwire.core.config import Binding
from threadwire.core.triggers.episodes import Decision
from threadwire.core.triggers.messages import match_person_post, plan_bot_message, plan_post
from threadwire.core.triggers.plan import Plan
from threadwire.usecases.base.permissions import refuses_author
from threadwire.usecases.base.services import Services
from threadwire.usecases.triggers.planning import carry_out


class _ForTheMentionTrigger(Exception):
    """No limit and no cooldown may swallow a person's mention."""


def take_bot_message(services: Services, incoming: Incoming, binding: Binding) -> None:
    """Another bot's post, reply or edit."""
    if not incoming.is_direct:
        carry_out(services, binding, incoming.correlation_id, lambda plan: plan_bot_message(plan, incoming, binding))


def take_person_post(services: Services, incoming: Incoming, binding: Binding) -> bool:
    """A person's top-level post. False leaves it to be taken as a mention, or passed over."""
    triggers = binding.spec.chat.triggers
    if incoming.is_direct or not (match := match_person_post(incoming, binding)):
        return False
    if services.is_paused(binding) or refuses_author(services, incoming, binding):
        return False
    is_a_mention = incoming.mentions_us and any(trigger.type == "mention" for trigger in triggers)

    def fill(plan: Plan) -> None:
        plan_post(plan, incoming, binding, match)
        if is_a_mention and plan.decision is not Decision.STARTED:
            raise _ForTheMentionTrigger

    try:
        plan = carry_out(services, binding, incoming.correlation_id, fill)
    except _ForTheMentionTrigger:
        return False
    if plan.decision is Decision.LIMITED:
        services.chat.whisper(incoming.thread, incoming.user, sentences.LIMITED, in_thread=False)
    return True

"""A person asks for the investigation of an alert that was held back. They have been found to be allowed to."""

from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Binding
from threadwire.core.triggers import posts
from threadwire.core.triggers.held import plan_mention, plan_press
from threadwire.core.triggers.plan import Plan
from threadwire.usecases.base.services import Services
from threadwire.usecases.triggers.planning import carry_out


def take_investigate(services: Services, thread: ThreadId, user: str, binding: Binding, correlation_id: str) -> None:
    """A press of Investigate."""

    def fill(plan: Plan) -> None:
        plan.claim(f"{thread}/{correlation_id}")
        plan_press(plan, binding, thread, user)

    if not carry_out(services, binding, correlation_id, fill).decision:
        services.chat.whisper(thread, user, posts.NOTHING_HELD, in_thread=False)


def take_request(services: Services, thread: ThreadId, user: str, binding: Binding, correlation_id: str) -> None:
    """The mention that opened the thread of such an alert. Call it once that is stored, and for a duplicate too."""
    carry_out(services, binding, correlation_id, lambda plan: plan_mention(plan, binding, thread, user))

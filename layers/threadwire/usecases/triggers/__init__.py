"""What intake and the sweep hand to triggers."""

from threadwire.usecases.triggers.events import take_alarm, take_alert, take_due, take_posted
from threadwire.usecases.triggers.held import take_investigate, take_request
from threadwire.usecases.triggers.messages import take_bot_message, take_person_post
from threadwire.usecases.triggers.schedules import store_schedules, take_manual_run
from threadwire.usecases.triggers.votes import take_vote

__all__ = [
    "store_schedules",
    "take_alarm",
    "take_alert",
    "take_bot_message",
    "take_due",
    "take_investigate",
    "take_manual_run",
    "take_person_post",
    "take_posted",
    "take_request",
    "take_vote",
]

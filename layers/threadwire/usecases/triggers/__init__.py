"""What intake and the sweep hand to triggers."""

from threadwire.usecases.triggers.events import take_alarm, take_alert, take_due, take_posted
from threadwire.usecases.triggers.follow_ups import (
    correct_follow_ups,
    end_paused_follow_ups,
    put_off,
    stop_follow_ups,
    take_follow_up_press,
)
from threadwire.usecases.triggers.graphs import GRAPHS, add_graph
from threadwire.usecases.triggers.held import take_investigate, take_request
from threadwire.usecases.triggers.messages import take_bot_message, take_person_post
from threadwire.usecases.triggers.schedules import store_schedules, take_manual_run
from threadwire.usecases.triggers.shortcuts import admits_shortcut, ask_about
from threadwire.usecases.triggers.votes import take_vote

__all__ = [
    "GRAPHS",
    "add_graph",
    "admits_shortcut",
    "ask_about",
    "correct_follow_ups",
    "end_paused_follow_ups",
    "put_off",
    "stop_follow_ups",
    "store_schedules",
    "take_alarm",
    "take_alert",
    "take_bot_message",
    "take_due",
    "take_follow_up_press",
    "take_investigate",
    "take_manual_run",
    "take_person_post",
    "take_posted",
    "take_request",
    "take_vote",
]

"""Buttons, and the presses that come back."""

from enum import StrEnum
from typing import NamedTuple

from threadwire.core.base.model import Model
from threadwire.core.chat.ids import ThreadId


class Action(StrEnum):
    STOP = "stop"
    APPROVE = "approve"
    DENY = "deny"
    SUBMIT = "submit"
    RUN_AGAIN = "run_again"
    USEFUL = "useful"
    NOT_USEFUL = "not_useful"
    START_FRESH = "start_fresh"
    INVESTIGATE = "investigate"
    CANCEL = "cancel"
    ASK_NOW = "ask_now"
    CHOOSE_TIME = "choose_time"


class Button(NamedTuple):
    action: Action
    ref: str  # what it acts on, which comes back with the press
    label: str = ""  # our own words; by default the action's name


class Press(Model):
    action: Action
    ref: str
    user: str
    channel: str
    thread_ts: str
    message_ts: str
    action_ts: str
    # By the question's index: the numbers of the picked choices, or what was typed.
    inputs: dict[int, tuple[str, ...]] = {}  # noqa: RUF012 - pydantic copies it

    @property
    def thread(self) -> ThreadId:
        return ThreadId.of(self.channel, self.thread_ts)

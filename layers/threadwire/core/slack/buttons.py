"""Buttons in Block Kit, and Slack's report of a press.

A posted button outlives a release, so its value is a stored format: `<format>:<action>:<ref>`.
"""

import re
from typing import Any

from threadwire.core.base.formats import FORMAT, NewerFormat
from threadwire.core.base.ids import derived_id
from threadwire.core.base.text import cut, well_formed
from threadwire.core.chat.buttons import Action, Press
from threadwire.core.slack.requests import ACTION_PREFIX

INPUT_PREFIX = "threadwire-input."
_LABEL_UNITS = 75
_STYLES = {Action.APPROVE: "primary", Action.SUBMIT: "primary", Action.DENY: "danger"}


def button(action: Action, ref: str, label: str = "") -> dict[str, Any]:
    """Buttons with labels of their own can share an action, and Slack wants each id only once in a block."""
    style = {"style": _STYLES[action]} if action in _STYLES else {}
    id = ACTION_PREFIX + action + (f".{derived_id(ref)[:8]}" if label else "")
    return {"type": "button", "action_id": id, **_face(action, ref, label), **style}


def vote_buttons(ref: str) -> dict[str, Any]:
    """The block that holds Useful and Not useful."""
    votes = {
        "type": "feedback_buttons",
        "action_id": ACTION_PREFIX + "vote",
        "positive_button": _face(Action.USEFUL, ref),
        "negative_button": _face(Action.NOT_USEFUL, ref),
    }
    return {"type": "context_actions", "elements": [votes]}


def _face(action: Action, ref: str, label: str = "") -> dict[str, Any]:
    label = cut(label, _LABEL_UNITS, "…") or action.replace("_", " ").capitalize()
    return {"text": {"type": "plain_text", "text": label}, "value": f"{FORMAT}:{action}:{ref}"}


def input_id(question: int) -> str:
    return f"{INPUT_PREFIX}{question}"


def parse_press(payload: dict[str, Any]) -> Press | None:
    """The press in an interactivity payload; None if there is none of ours. Raises `NewerFormat`."""
    try:
        return _press(payload)
    except LookupError, TypeError, AttributeError, ValueError:
        return None


def _press(payload: dict[str, Any]) -> Press | None:
    if payload["type"] == "agent_session_stopped":
        return _native_stop(payload)
    pressed = payload["actions"][0]
    if payload["type"] != "block_actions" or not pressed["action_id"].startswith(ACTION_PREFIX):
        return None
    version, _, value = pressed["value"].partition(":")
    if int(version) > FORMAT:
        raise NewerFormat(f"a button of format {int(version)}")
    action, ref = value.split(":", 1)
    container, message = payload.get("container") or {}, payload.get("message") or {}
    message_ts = container.get("message_ts") or message["ts"]
    press = Press(
        action=Action(action),
        ref=ref,
        user=payload["user"]["id"],
        channel=container.get("channel_id") or payload["channel"]["id"],
        thread_ts=container.get("thread_ts") or message.get("thread_ts") or message_ts,
        message_ts=message_ts,
        action_ts=pressed["action_ts"],
        inputs=_inputs(payload) if action == Action.SUBMIT else {},
    )
    ids = (press.user, press.channel, press.thread_ts, press.message_ts, press.action_ts)
    return press if int(version) > 0 and all(re.fullmatch(r"[\w.-]{1,64}", part) for part in ids) else None


def _native_stop(event: dict[str, Any]) -> Press:
    """Slack's own Stop names no turn, so like the word it stops whatever was asked before it."""
    where = {"channel": event["channel"], "thread_ts": event["thread_ts"], "message_ts": event["thread_ts"]}
    return Press(action=Action.STOP, ref="", user=event["user"], action_ts=event["event_ts"], **where)


def _inputs(payload: dict[str, Any]) -> dict[int, tuple[str, ...]]:
    inputs = {}
    for block in ((payload.get("state") or {}).get("values") or {}).values():
        for name, state in block.items():
            if name.startswith(INPUT_PREFIX):
                picked = state.get("selected_options") or [state.get("selected_option") or state]
                values = tuple(well_formed(option["value"]) for option in picked if option.get("value"))
                inputs[int(name.removeprefix(INPUT_PREFIX))] = values
    return inputs

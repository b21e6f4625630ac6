"""Whom a message is for."""

import pytest

from tests.support.configs import loaded
from threadwire.core.base import limits
from threadwire.core.chat.messages import Incoming
from threadwire.core.slack.events import read_message
from threadwire.core.slack.people import Installation
from threadwire.core.thread.addressing import Address
from threadwire.core.thread.head import ANYONE, Head
from threadwire.core.thread.routing import Meaning, meaning

US = Installation("UBOT", frozenset({"T1"}))


def meant(text, *, mode="auto", user="UONE", ts="20.0", at=0, **head):
    [binding] = loaded().bindings()
    chat = binding.spec.chat.model_copy(update={"thread_replies": mode})
    binding = binding.model_copy(update={"spec": binding.spec.model_copy(update={"chat": chat})})
    message = read_message("C1", {"ts": ts, "thread_ts": "10.0", "user": user, "text": text}, US, False)
    fields = {"opened_by": "person", "opened_at": "10.0", "people": ["UONE"]} | head
    return meaning(
        Incoming(**vars(message), at=at, correlation_id=""), Address(binding), Head(thread="C1/10.0", **fields)
    )


@pytest.mark.parametrize(
    ("text", "given", "expected"),
    [
        ("hello", {}, Meaning.TURN),
        ("hello", {"people": [ANYONE, "UONE"]}, Meaning.TURN),
        ("hello", {"opened_by": "alert", "people": []}, Meaning.TURN),
        ("hello", {"user": "UTWO"}, Meaning.SEVERAL_PEOPLE),
        ("hello", {"people": ["UONE", "UTWO"]}, Meaning.SEVERAL_PEOPLE),
        ("<@UBOT> hello", {"user": "UTWO"}, Meaning.TURN),
        ("hello", {"user": "UTWO", "mode": "all"}, Meaning.TURN),
        ("hello", {"mode": "mention"}, Meaning.NOT_A_MENTION),
        ("prod", {"mode": "mention", "asking": "UONE"}, Meaning.ANSWER),
        ("prod", {"user": "UTWO", "asking": ANYONE}, Meaning.ANSWER),
        ("prod", {"user": "UTWO", "asking": "UONE"}, Meaning.SEVERAL_PEOPLE),
        ("<@UTWO> look", {"mode": "all"}, Meaning.FOR_SOMEONE_ELSE),
        ("hello", {"opened_by": None}, Meaning.NOT_A_MENTION),
        ("<@UBOT> hello", {"opened_by": None}, Meaning.OPEN),
        ("hello", {"opened_at": "30.0"}, Meaning.NOT_A_MENTION),
        ("*Stop!*", {"user": "UTWO", "rows": 1}, Meaning.STOP),
        ("<@UBOT> stop", {"opened_by": None}, Meaning.NOTHING_TO_STOP),
        ("stop the deploy", {"rows": 1}, Meaning.TURN),
        ("hello", {"stopped_at": "21.0"}, Meaning.STOPPED_FIRST),
        ("hello", {"stopped_at": "19.0"}, Meaning.TURN),
        ("hello", {"at": 91 * limits.DAY}, Meaning.EXPIRED),
    ],
)
def test_meaning(text, given, expected):
    assert meant(text, **given) is expected

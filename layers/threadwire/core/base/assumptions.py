"""What Threadwire relies on in Slack and AWS beyond their documentation, and the record of where that did not hold."""

from enum import StrEnum, auto
from typing import ClassVar, NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.base.records import Key, Record

FALLBACKS = Key("state", "switches", "fallback/")  # beside the pauses, so that the read of those brings them too
# The stack's rule passes alarms of this name, and they start no investigation.
TEST_ALARM_PREFIX = "threadwire-selftest-"
NOT_DRAWN = "not_drawn"  # the code of a failure that only a person can see
_FALLBACK_KEPT = 7 * limits.DAY
_SIGHT_KEPT = 365 * limits.DAY  # real work cannot find that failure again, so it is not left to lapse


class Assumption(StrEnum):
    """The values are stored, and are the names of the checks of `threadwire selftest`."""

    STREAM = auto()
    LAYOUTS = auto()
    LONG_ANSWER = auto()
    TABLE = auto()
    FILE_OUT = auto()
    FILE_IN = auto()
    IMAGE = auto()
    PERSONA = auto()
    METADATA = auto()
    DELETED_PARENT = auto()
    STATUS = auto()
    SESSION = auto()
    TAKE_OVER = auto()
    ALARM = auto()


class Wording(NamedTuple):
    claim: str
    otherwise: str  # what Threadwire does by itself where the claim is false


WORDINGS = {
    Assumption.STREAM: Wording(
        "A stream shows its Stop button, grows, and can be edited once it ends.",
        "Where Slack refuses a stream, the answer is posted and edited. The word `stop` works without the button.",
    ),
    Assumption.LAYOUTS: Wording(
        "Slack accepts every layout of message.",
        "A message that Slack refuses is sent again without its steps or as plain text, with its buttons.",
    ),
    Assumption.LONG_ANSWER: Wording(
        "A long answer arrives whole, in full-sized messages.",
        "An answer that Slack finds too large is sent in smaller messages, or as a file.",
    ),
    Assumption.TABLE: Wording(
        "Tables keep all their rows.", "An answer whose table Slack refuses is sent as plain text."
    ),
    Assumption.FILE_OUT: Wording(
        "A file reaches its thread, and cannot be shared twice.",
        "Where Slack refuses a file, a long answer goes on in messages, and the thread is told of an agent's files.",
    ),
    Assumption.FILE_IN: Wording(
        "A file can be downloaded, byte for byte.",
        "The turn goes on without the file, and both the person and the agent are told.",
    ),
    Assumption.IMAGE: Wording("A card shows an uploaded image.", "An alarm's card is shown without its graph."),
    Assumption.PERSONA: Wording(
        "An agent speaks under its own name, and the app knows the message as its own.",
        "Where Slack refuses the name, the agent speaks under the app's.",
    ),
    Assumption.METADATA: Wording(
        "A message's metadata can be read back.",
        "After a crash, messages are found again by their text and buttons. One may then appear twice.",
    ),
    Assumption.DELETED_PARENT: Wording(
        "A reply to a deleted message is noticed, and does not stay in the channel.",
        "Slack's event for the deletion still closes the thread, but a reply that was on its way may stay.",
    ),
    Assumption.STATUS: Wording(
        "Slack draws a status line under a thread in a channel.",
        "In a storm, whoever may get no reaction is told privately that their message was taken.",
    ),
    Assumption.SESSION: Wording(
        "Slack takes the status of an agent's session.", "Threads show no status, and keep their own Stop button."
    ),
    Assumption.TAKE_OVER: Wording(
        "A thread that its runner abandons is taken over within seconds.",
        "The sweep wakes such a thread, which takes up to two minutes.",
    ),
    Assumption.ALARM: Wording(
        "A CloudWatch alarm reaches intake through the stack's rule.",
        "Nothing stands in for the rule, so alarms are not investigated. Check that it is enabled.",
    ),
}


class Outcome(StrEnum):
    HELD = auto()
    FAILED = auto()
    SKIPPED = auto()  # the deployment does not rely on it, or it takes a person and there is none
    UNKNOWN = auto()  # something else went wrong first


class Trial(NamedTuple):
    outcome: Outcome
    code: str = ""  # an error's code or a name of ours, and never anybody's text


class Fallback(Record):
    """The latest time that an assumption did not hold, in a self-test or in real work."""

    kind: ClassVar[str] = "fallback"

    assumption: Assumption
    code: str
    at: float

    @staticmethod
    def key_of(assumption: Assumption) -> Key:
        return FALLBACKS._replace(sk=FALLBACKS.sk + assumption)

    def key(self) -> Key:
        return self.key_of(self.assumption)

    def expires_at(self) -> float:
        return self.at + (_SIGHT_KEPT if self.code == NOT_DRAWN else _FALLBACK_KEPT)


class AlarmArrival(Record):
    """The event of a self-test's alarm has reached intake."""

    kind: ClassVar[str] = "alarm_arrival"

    name: str
    at: float

    @staticmethod
    def key_of(name: str) -> Key:
        return Key("state", "selftest", name)

    @classmethod
    def of(cls, event: Json, now: float) -> AlarmArrival | None:
        """None for any other event from EventBridge."""
        name = event["detail"].get("alarmName", "") if event.get("source") == "aws.cloudwatch" else ""
        return cls(name=name, at=now) if name.startswith(TEST_ALARM_PREFIX) else None

    def key(self) -> Key:
        return self.key_of(self.name)

    def expires_at(self) -> float:
        return self.at + limits.HOUR

"""All that Threadwire itself says in a thread. Each sentence says what to do next.

A sentence may have `code`, *bold*, and a person as `person()` writes one. A platform's renderer draws those.
"""

from threadwire.core.base.text import counted
from threadwire.core.chat.outcomes import Outcome, PressRefusal

ENDINGS = {
    Outcome.DELETED: "The message was deleted, so this was stopped.",
    Outcome.NOBODY_MAY_ANSWER: (
        "The agent sent data with its question that may be a request to run a tool. Only someone who may approve tools "
        "can answer that, and nobody here may, so the task was cancelled."
    ),
    Outcome.EMPTY: "The agent finished without an answer. Reply to ask again.",
    Outcome.FAILED: "The agent could not finish this. Reply to try again; if it keeps failing, tell the agent's owner.",
    Outcome.CANCELED: "The task was cancelled at the agent. Reply to start again.",
    Outcome.REJECTED: "The agent declined this request. Rephrase it, or ask the agent's owner why.",
    Outcome.NOT_ACCEPTED: (
        "The agent's server would not take the request, which usually means a wrong address or set-up. "
        "Ask whoever runs Threadwire to run `threadwire doctor`."
    ),
    Outcome.AUTH_REQUIRED: "The agent needs a sign-in that cannot be given from Slack. Tell the agent's owner.",
    Outcome.UNAUTHORIZED: "The agent refused Threadwire's credentials. Ask whoever runs Threadwire to check them.",
    Outcome.UNREACHABLE: "The agent could not be reached. Reply to try again once it is back.",
    Outcome.CARD_TOO_LARGE: (
        "The agent's card is too large to read. Ask the agent's owner to shorten it, then try again."
    ),
    Outcome.GARBAGE: "The agent sent something that Threadwire could not read. Tell the agent's owner.",
    Outcome.RESPONSE_TOO_LARGE: "The agent sent more than Threadwire can read or hold. Ask for less at a time.",
    Outcome.TASK_GONE: "The agent no longer has this task, perhaps after a restart. Reply to start again.",
    Outcome.LOOKUP_INCOMPLETE: (
        "Threadwire cannot tell whether the agent got this message, so it did not send it twice. "
        "The agent may be working on it; press Run again to send it anyway."
    ),
    Outcome.ANSWER_UNCONFIRMED: (
        "Threadwire cannot tell whether the agent got the decision, so it cancelled the task and did not send it "
        "twice. Check whether the tool ran before you ask again."
    ),
    Outcome.WEDGED: "The agent gave no sign of life for an hour, so the task was cancelled. Reply to try again.",
    Outcome.TOO_LONG: (
        "This ran past the time limit for one turn, so it was cancelled. Reply to go on in smaller steps."
    ),
    Outcome.CONFIG_CHANGED: "This channel's agent was changed while this was under way, so it ended here. Ask again.",
    Outcome.QUESTION_TIMED_OUT: "Nobody answered in time, so the task was cancelled. Reply to start again.",
    Outcome.QUESTIONS_OFF: (
        "The agent asked a question, but questions are off in this channel. Ask again with more detail."
    ),
    Outcome.PAUSE_UNUSABLE: (
        "The agent asked for something that cannot be shown in full here, so the task was cancelled. "
        "Tell the agent's owner."
    ),
    Outcome.DENIED_REPEATEDLY: "The agent kept asking for tools that nobody approved, so the task was cancelled.",
    Outcome.OUT_OF_STEPS: "The agent used up its steps for one turn. Reply to let it go on.",
    Outcome.COST_CAP: (
        "This agent has reached its spending cap for today, so it did not run. Press Run again after midnight UTC, "
        "or once its owner has raised the cap."
    ),
    Outcome.OUT_OF_TOKENS: (
        "The agent has used up its tokens for today. Try tomorrow, or ask its owner to raise the cap."
    ),
    Outcome.CONTEXT_LIMIT: "This conversation has grown too long for the agent, so a person will take over.",
}
CANCEL_UNCONFIRMED = "The agent did not confirm the cancellation, so it may still be working."
RETRYING = "The agent cannot be reached right now. Threadwire keeps trying for 15 minutes; reply `stop` to give up."
BUSY = "The agent is busy. Your message goes to it as soon as it is free; reply `stop` to give up."
KEEPS_FAILING = (
    "Threadwire keeps failing while it works on this, and is still trying. Reply `stop` to give up, and tell whoever "
    "runs Threadwire."
)
WAIT_OVER = "The wait for the agent is over."
STOPPING = "Stopping…"
NO_CAPACITY = "Every agent slot is in use. Your message is queued, and starts as soon as one is free."
NEW_CONTEXT = "The agent no longer has this conversation, so it starts anew from the latest messages of the thread."
ROLLED_OVER = (
    "This conversation has passed its context budget, so the agent goes on from the thread's first message and its "
    "latest six exchanges. Repeat anything older that it needs."
)
NOT_READ = "The agent has not seen the earlier replies here, since they could not be read. It gets them next time."
EXPIRED = "This conversation has expired. Mention me in a new thread to start another."
PAUSED = "An operator has paused the agent in this channel. Ask again once it is resumed."
UNDELIVERABLE = "The agent answered, but the message could not be shown in Slack. Ask for it in another form."
APPROVALS_OFF = "The agent asked to run a tool that needs approval. Approvals are off here, so it was denied."
NO_APPROVER = (
    "The agent asked to run a tool that you may not approve, and no approver can see a direct message, so it was "
    "denied. Ask again in a channel that has one."
)
MENTIONS_ONLY = (
    "More than one person is writing here, so from now on I answer only when you mention me. "
    "I read the other replies then."
)
TOOL_NOT_RUN = "The tool was not run, and the task has ended. Reply to go on."
REQUEST_CHANGED = "The agent's request changed before the answer reached it, so the answer was not sent."
ANSWER_UNDELIVERED = "The answer may not have reached the agent. Please give it again."
NOT_DECIDED_IN_TIME = "Timed out: nobody decided in time, so it was denied."
NOT_ANSWERED_IN_TIME = "Timed out: nobody answered in time."
PROMPT_CLOSED = "No longer open."
NO_DIRECT_MESSAGES = "Direct messages with me are not open to you. Mention me in a channel that I serve."
PING = "The agent asked for you in this thread."
ESCALATION = "The agent cannot go on with this conversation. Please take it over, or have it start fresh."

# Said to one person only.
LIMITED = "This channel has reached its limit for posts that the agent takes up by itself, so it left yours alone."
VOTE_COUNTED = "Your vote is counted. Press the other button to change it."
NO_BINDING = "No agent serves this channel. Ask whoever runs Threadwire to add a Binding for it."
NO_MENTIONS = "In this channel the agent answers alerts only. Reply under one of its investigations."
NOTHING_TO_STOP = "Nothing is running in this thread."
STOPPED_FIRST = "Somebody wrote `stop` after your message, so it was not sent. Write it again to send it."
ONLY_APPROVERS_ANSWER = "Only someone who may approve tools can answer this. It stays open for them."
STALE_BUTTON = "That button is no longer open."
USE_THE_BUTTONS = "A reply cannot approve a tool: use Approve or Deny. Your message waits until that is decided."
NO_SELF_APPROVAL = "You asked for this, so someone else has to approve it."
NOT_A_MEMBER = "Only members of this channel can do that."
NOT_AN_APPROVER = "You are not one of the people who can decide this. It stays open for them."
NO_OUTSIDERS = "People from other organisations cannot use the agent in this channel."
CHECK_FAILED = "Threadwire could not check whether you may do that, so nothing changed. Press again in a moment."
PRESS_REFUSALS = {
    PressRefusal.STALE: STALE_BUTTON,
    PressRefusal.BINDING_PAUSED: PAUSED,
    PressRefusal.NOT_A_MEMBER: NOT_A_MEMBER,
    PressRefusal.NOT_AN_APPROVER: NOT_AN_APPROVER,
    PressRefusal.NO_APPROVER: (
        "You may not decide this, and no approver can see a direct message. Reply `stop`, and ask again in a channel "
        "that has one."
    ),
    PressRefusal.SELF_APPROVAL: NO_SELF_APPROVAL,
    PressRefusal.EXTERNAL_USER: NO_OUTSIDERS,
    PressRefusal.CHECK_FAILED: CHECK_FAILED,
}

# Said to the agent.
THREAD_UNREAD = "[Threadwire could not read the earlier replies of this thread.]"
DENIED_BY_PERSON = "A person denied it."
DENIED_BY_TIMEOUT = "No one decided in time."
DENIED_FOR_NO_APPROVER = "Nobody in this conversation may approve tools."
DENIED_BY_CONFIG = "Tool approvals are off in this channel."


def person(user: str) -> str:
    """Drawn as their name. It does not notify them."""
    return f"<@{user}>"


def by(what: str, user: str) -> str:
    return f"{what} by {person(user)}."


def how_to_answer(asked: str) -> str:
    return f"The agent's question is for {person(asked)}. To answer it yourself, mention me in your reply."


def may_have_run(calls: int) -> str:
    return f"{counted(calls, 'tool call')} had started, and may have run."


def not_sent_either(replies: int) -> str:
    return f"The agent will read the {counted(replies, 'later message')} in this thread then too."


def left_out(replies: int) -> str:
    return (
        f"There was too much here to pass on, so the agent was not given the oldest {counted(replies, 'message')} of "
        "those that it had missed. Repeat whatever it needs from them."
    )


def stopped(user: str, withdrawn: int) -> str:
    queued = f" {withdrawn} queued {'reply was' if withdrawn == 1 else 'replies were'} withdrawn." if withdrawn else ""
    return by("Stopped", user) + queued

"""All that Threadwire itself says in a thread. Each is trusted mrkdwn, and says what to do next."""

ENDINGS = {
    "empty": "The agent finished without an answer. Reply to ask again.",
    "failed": "The agent could not finish this. Reply to try again; if it keeps failing, tell the agent's owner.",
    "canceled": "The task was cancelled at the agent. Reply to start again.",
    "rejected": "The agent declined this request. Rephrase it, or ask the agent's owner why.",
    "not_accepted": (
        "The agent's server would not take the request, which usually means a wrong address or set-up. "
        "Ask whoever runs Threadwire to run `threadwire doctor`."
    ),
    "auth_required": "The agent needs a sign-in that cannot be given from Slack. Tell the agent's owner.",
    "unauthorized": "The agent refused Threadwire's credentials. Ask whoever runs Threadwire to check them.",
    "unreachable": "The agent could not be reached. Reply to try again once it is back.",
    "card_too_large": "The agent's card is too large to read. Ask the agent's owner to shorten it, then try again.",
    "garbage": "The agent sent something that Threadwire could not read. Tell the agent's owner.",
    "response_too_large": "The agent sent more than Threadwire can read or hold. Ask for less at a time.",
    "task_gone": "The agent no longer has this task, perhaps after a restart. Reply to start again.",
    "lookup_incomplete": (
        "Threadwire cannot tell whether the agent got this message, so it did not send it twice. "
        "The agent may be working on it; press Run again to send it anyway."
    ),
    "answer_unconfirmed": (
        "Threadwire cannot tell whether the agent got the decision, so it cancelled the task and did not send it "
        "twice. Check whether the tool ran before you ask again."
    ),
    "wedged": "The agent gave no sign of life for an hour, so the task was cancelled. Reply to try again.",
    "too_long": "This ran past the time limit for one turn, so it was cancelled. Reply to go on in smaller steps.",
    "config_changed": "This channel's agent was changed while this was under way, so it ended here. Ask again.",
    "question_timed_out": "Nobody answered in time, so the task was cancelled. Reply to start again.",
    "questions_off": "The agent asked a question, but questions are off in this channel. Ask again with more detail.",
    "pause_unusable": (
        "The agent asked for something that cannot be shown in full here, so the task was cancelled. "
        "Tell the agent's owner."
    ),
    "denied_repeatedly": "The agent kept asking for tools that nobody approved, so the task was cancelled.",
    "out_of_steps": "The agent used up its steps for one turn. Reply to let it go on.",
    "out_of_tokens": "The agent has used up its tokens for today. Try tomorrow, or ask its owner to raise the cap.",
    "context_limit": "This conversation has grown too long for the agent, so a person will take over.",
}
CANCEL_UNCONFIRMED = "The agent did not confirm the cancellation, so it may still be working."
RETRYING = "The agent cannot be reached right now. Threadwire keeps trying for 15 minutes; reply `stop` to give up."
BUSY = "The agent is busy. Your message goes to it as soon as it is free; reply `stop` to give up."
KEEPS_FAILING = (
    "Threadwire keeps failing while it works on this, and is still trying. Reply `stop` to give up, and tell whoever "
    "runs Threadwire."
)
NO_CAPACITY = "Every agent slot is in use. Your message is queued, and starts as soon as one is free."
NEW_CONTEXT = "The agent no longer has this conversation, so it starts anew from the latest messages of the thread."
ROLLED_OVER = (
    "This conversation has passed its context budget, so the agent goes on from the thread's first message and its "
    "latest six exchanges. Repeat anything older that it needs."
)
EXPIRED = "This conversation has expired. Mention me in a new thread to start another."
PAUSED = "An operator has paused the agent in this channel. Ask again once it is resumed."
UNDELIVERABLE = "The agent answered, but the message could not be shown in Slack. Ask for it in another form."
APPROVALS_OFF = "The agent asked to run a tool that needs approval. Approvals are off here, so it was denied."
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
STALE_BUTTON = "That button is no longer open."
USE_THE_BUTTONS = "A reply cannot approve a tool: use Approve or Deny. Your message waits until that is decided."
NO_SELF_APPROVAL = "You asked for this, so someone else has to approve it."
NOT_A_MEMBER = "Only members of this channel can do that."
NOT_AN_APPROVER = "You are not one of the people who can decide this. It stays open for them."
NO_OUTSIDERS = "People from other organisations cannot use the agent in this channel."
CHECK_FAILED = "Threadwire could not check whether you may do that, so nothing changed. Press again in a moment."

# Said to the agent.
THREAD_UNREAD = "[Threadwire could not read the earlier replies of this thread.]"
DENIED_BY_PERSON = "A person denied it."
DENIED_BY_TIMEOUT = "No one decided in time."
DENIED_BY_CONFIG = "Tool approvals are off in this channel."


def by(what: str, user: str) -> str:
    return f"{what} by <@{user}>."


def not_passed_on(files: list[str]) -> str:
    return f"[Files were attached, and you cannot see them: {', '.join(files)}]"


def stopped(user: str, withdrawn: int) -> str:
    queued = f" {withdrawn} queued {'reply was' if withdrawn == 1 else 'replies were'} withdrawn." if withdrawn else ""
    return by("Stopped", user) + queued

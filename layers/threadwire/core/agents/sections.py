"""The sections that a request is measured by."""

from enum import StrEnum


class Section(StrEnum):
    """In the order that a model reads them. The values are stored."""

    INSTRUCTIONS = "instructions"
    PAST_CONVERSATIONS = "past_conversations"
    FACTS = "remembered_facts"
    LANGUAGE = "language_note"
    SCREEN = "screen"
    KNOWLEDGE = "knowledge"
    EARLIER = "earlier_conversation"
    CONVERSATION = "conversation"
    FILES = "files"
    TOOL_RESULTS = "tool_results"
    TOOLS = "tools"
    # Of an A2A agent, only what passes through Threadwire.
    SENT_CONTEXT = "sent_thread_context"
    SENT_MESSAGE = "sent_message"
    SENT_ANSWERS = "sent_answers"
    RECEIVED_ANSWER = "received_answer"
    RECEIVED_TOOLS = "received_tool_activity"

    @property
    def is_in_request(self) -> bool:
        """False for what passes between Threadwire and an A2A agent after the turn's message."""
        return self not in (Section.SENT_ANSWERS, Section.RECEIVED_ANSWER, Section.RECEIVED_TOOLS)

    @property
    def label(self) -> str:
        return _LABELS.get(self) or self.value.replace("_", " ").capitalize()


_LABELS = {
    Section.INSTRUCTIONS: "Agent instructions",
    Section.KNOWLEDGE: "Knowledge base",
    Section.CONVERSATION: "This conversation",
    Section.SENT_CONTEXT: "Sent: thread context",
    Section.SENT_MESSAGE: "Sent: message",
    Section.SENT_ANSWERS: "Sent: answers to its questions",
    Section.RECEIVED_ANSWER: "Received: answer",
    Section.RECEIVED_TOOLS: "Received: tool activity",
}

"""A conversation held directly with the `Models` port, with no loop, store or trimming in between."""

from tests.support.a2a_client import CachedSecrets
from threadwire.adapters.models.providers import Providers
from threadwire.core.agents.sections import Section
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.messages import Message, ToolSpec
from threadwire.core.hosted.reply import RETRACT, Reply

DISK = ToolSpec.of("disk", "Reads a disk.", {"type": "object", "properties": {"host": {"type": "string"}}})


class Talk:
    def __init__(self, spec, tools=(DISK,), secrets=None):
        self.model, self.tools = LanguageModel.model_validate(spec), tools
        self.secrets = CachedSecrets(secrets)
        self.system, self.messages = ["Be brief.", "It is noon."], []

    def stream(self, silence=30, **fields):
        prompt = Prompt([(Section.INSTRUCTIONS, text) for text in self.system], self.messages, self.tools, **fields)
        self.reply = Reply()
        return Providers(self.secrets).stream(self.model, "default", prompt, self.reply, silence)

    def step(self, words=None, **options):
        """One request. Each call in its reply is answered, so that the next step can follow."""
        if words:
            self.messages.append(Message("user", words))
        self.streamed = "".join(self.stream(**options))
        assert self.streamed.rpartition(RETRACT)[2] == self.reply.text
        message = self.reply.message(len(self.messages))
        self.messages += [message, *(Message("tool", "93% full", call_id=call.id) for call in message.calls)]
        return message

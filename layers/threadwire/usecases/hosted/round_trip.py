"""`doctor`'s trial of a model: the Agent's own instructions and tools, a call, its result, and a second request.

Providers refuse a tool's name or schema only when it is offered, and reasoning only when it is sent back.
"""

from dataclasses import replace

from threadwire.core.agents.sections import Section
from threadwire.core.base import limits
from threadwire.core.config import Binding
from threadwire.core.config.agent import Agent
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.instructions import instructions
from threadwire.core.hosted.messages import Call, Message
from threadwire.core.hosted.reply import ModelError, Reply, Trouble
from threadwire.core.hosted.team import library_tools
from threadwire.core.hosted.transcript import call_id
from threadwire.usecases.hosted.assignment import Host
from threadwire.usecases.hosted.toolbox import offered, reachable

_SILENCE = limits.MINUTE  # two of these must fit in the function that `doctor` asks
_GREETING = "This is a test of the connection. Reply with one word."
_CALL = "This is a test of the connection, and no tool will really run. Call {} once, with made-up arguments."
_RESULT = "The test has passed, and nothing was run. Reply with one word."


def round_trip(host: Host, binding: Binding, agent: Agent, model: LanguageModel) -> str:
    """What was shown to work. Raises `ModelError`."""

    def ask(prompt: Prompt) -> Message:
        reply = Reply()
        for _ in host.models.stream(model, agent.metadata.namespace, prompt, reply, _SILENCE):
            pass
        message = reply.message(len(prompt.messages))
        if reply.cut_off and not reply.text.strip():
            raise ModelError(Trouble.INVALID, "it reached maxOutputTokens before it wrote a word")
        return message

    config = host.services.config
    system = [(Section.INSTRUCTIONS, instructions(agent, binding.spec.variables))]
    # The models for memory and for a flow's decisions are never given tools.
    offers = offered(config, agent, reachable(host, agent, library_tools(config, agent)), None)
    tools = [offer.spec for offer in offers.values()] if model == agent.spec.model else []
    if not tools:
        ask(Prompt(system, [Message("user", _GREETING)]))
        return "answers"
    first = Prompt(system, [Message("user", _CALL.format(tools[0].name))], tools, cache_after=[0])
    said = ask(first)
    call = said if said.calls else Message("assistant", "", (Call(call_id(1, 0), tools[0].name, "{}"),))
    results = [Message("tool", _RESULT, call_id=each.id) for each in call.calls]
    try:
        ask(replace(first, messages=[*first.messages, call, *results]))
    except ModelError as error:
        raise ModelError(error.trouble, f"after a tool's result, {error.detail}", error.said) from None
    if said.calls:
        return f"takes its {len(tools)} tools, calls one and reads the result"
    return f"takes its {len(tools)} tools and a result, but made no call when it was asked to"

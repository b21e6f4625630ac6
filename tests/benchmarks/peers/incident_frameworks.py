"""The incident on a Strands or Pydantic AI agent with all its caching on: `FRAMEWORK LIFETIME < messages.json`."""

import json
import sys

import incident


def function(name, description):
    def run(host: str) -> str:
        return incident.result(host)

    run.__name__, run.__doc__ = name, description
    return run


FUNCTIONS = [function(*each) for each in incident.TOOLS.items()]


def strands(lifetime, messages):
    from strands import Agent, tool
    from strands.models import BedrockModel, CacheConfig

    agent = Agent(
        BedrockModel(model_id=incident.MODEL, cache_config=CacheConfig(strategy="anthropic", ttl=lifetime)),
        system_prompt=incident.GUIDANCE,
        tools=list(map(tool, FUNCTIONS)),
        context_manager=False,  # its default window forgets, and loses the cache as it slides
        callback_handler=None,
    )
    for message in messages:
        agent(message)


def pydantic_ai(lifetime, messages):
    from pydantic_ai import Agent

    settings = {f"bedrock_cache_{part}": lifetime for part in ("tool_definitions", "instructions", "messages")}
    agent = Agent(f"bedrock:{incident.MODEL}", instructions=incident.GUIDANCE, tools=FUNCTIONS, model_settings=settings)

    async def stream(context, events):
        async for _ in events:
            pass

    history = []
    for message in messages:
        history = agent.run_sync(message, message_history=history, event_stream_handler=stream).all_messages()


{"strands": strands, "pydantic_ai": pydantic_ai}[sys.argv[1]](sys.argv[2], json.load(sys.stdin))

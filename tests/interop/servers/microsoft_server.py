"""The executor as it comes at `/default`, and with `stream=True` at `/stream`."""

from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, AgentInterface
from agent_framework import tool
from agent_framework.a2a import A2AExecutor
from agent_framework.openai import OpenAIChatCompletionClient
from harness import serve
from sre import MODEL_URL, disk, restart
from starlette.applications import Starlette


def routes(path, **options):
    client = OpenAIChatCompletionClient(model="scripted", base_url=MODEL_URL, api_key="dummy")
    agent = client.as_agent(name="sre", tools=[tool(disk), tool(approval_mode="always_require")(restart)])
    interface = AgentInterface(url=f"http://127.0.0.1{path}", protocol_binding="JSONRPC", protocol_version="1.0")
    card = AgentCard(name="sre", capabilities=AgentCapabilities(streaming=True), supported_interfaces=[interface])
    handler = DefaultRequestHandler(A2AExecutor(agent, **options), InMemoryTaskStore(), agent_card=card)
    card_url = f"{path}/.well-known/agent-card.json"
    return [*create_agent_card_routes(card, card_url=card_url), *create_jsonrpc_routes(handler, path)]


serve(Starlette(routes=routes("/default") + routes("/stream", stream=True)))

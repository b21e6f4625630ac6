"""kagent's own runtime, with its stores in memory and not in a cluster's controller."""

from a2a.types import AgentCapabilities, AgentCard
from google.adk.agents import Agent
from harness import serve
from kagent.adk import KAgentApp
from kagent.adk._approval import make_approval_callback
from kagent.adk.models import OpenAI
from kagent.adk.tools.ask_user_tool import AskUserTool
from sre import MODEL_URL, disk, restart


def agent():
    """As kagent builds one from an Agent resource with `requireApproval`."""
    model = OpenAI(type="openai", model="scripted", base_url=MODEL_URL, api_key="dummy")
    tools = [disk, restart, AskUserTool()]
    return Agent(name="sre", model=model, tools=tools, before_tool_callback=make_approval_callback({"restart"}))


card = AgentCard(
    name="sre",
    description="",
    version="1",
    url="http://127.0.0.1/",
    capabilities=AgentCapabilities(streaming=True),
    default_input_modes=["text"],
    default_output_modes=["text"],
    skills=[],
)
serve(KAgentApp(agent, card, "http://127.0.0.1:9", "sre", stream=True).build(local=True))

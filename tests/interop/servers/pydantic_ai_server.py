from fasta2a.pydantic_ai import agent_to_a2a
from harness import serve
from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, Tool, ToolOutput
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from sre import MODEL_URL, disk, restart


class Finding(BaseModel):
    host: str


agent = Agent(
    OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=MODEL_URL, api_key="dummy")),
    output_type=[str, ToolOutput(Finding, name="report"), DeferredToolRequests],
    tools=[Tool(disk), Tool(restart, requires_approval=True)],
)
serve(agent_to_a2a(agent, name="sre"))

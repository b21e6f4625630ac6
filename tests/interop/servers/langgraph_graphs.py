from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_openai import ChatOpenAI
from langgraph.types import interrupt
from sre import MODEL_URL, disk, restart


def ask_user() -> str:
    """Ask which host."""
    return interrupt("Which host?")


def confirm(host: str) -> str:
    """Ask in a form of the graph's own."""
    return f"confirmed: {interrupt({'question': 'Drain it?', 'host': host})['ok']}"


model = ChatOpenAI(model="scripted", base_url=MODEL_URL, api_key="dummy")
agent = create_agent(
    model, [disk, restart, ask_user, confirm], middleware=[HumanInTheLoopMiddleware({"restart": True})]
)

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai.like import OpenAILike
from agno.os import AgentOS
from agno.tools import tool
from agno.tools.user_feedback import UserFeedbackTools
from harness import serve
from sre import MODEL_URL, disk, restart


@tool(requires_user_input=True, user_input_fields=["ok"])
def confirm(host: str, ok: str) -> str:
    """Drain a host."""
    return f"confirmed: {ok}"


agent = Agent(
    id="sre",
    model=OpenAILike(id="scripted", base_url=MODEL_URL, api_key="dummy"),
    tools=[disk, tool(requires_confirmation=True)(restart), confirm, UserFeedbackTools()],
    db=SqliteDb(db_file="agno.db"),
    add_history_to_context=True,
    telemetry=False,
)
serve(AgentOS(agents=[agent], a2a_interface=True, telemetry=False, tracing=False).get_app())

"""What each framework adds to A2A, which has no standard for tool calls, questions or approvals."""

from threadwire.core.agents.a2a.dialects.adk import Adk
from threadwire.core.agents.a2a.dialects.agno import Agno
from threadwire.core.agents.a2a.dialects.base import Dialect
from threadwire.core.agents.a2a.dialects.kagent import Kagent
from threadwire.core.agents.a2a.dialects.kagent_adk import KagentAdk
from threadwire.core.agents.a2a.dialects.langgraph import LangGraph
from threadwire.core.agents.a2a.dialects.mastra import Mastra
from threadwire.core.agents.a2a.dialects.plain import Plain
from threadwire.core.agents.a2a.dialects.pydantic_ai import PydanticAi
from threadwire.core.agents.a2a.dialects.sign_in import AgentsSignIn
from threadwire.core.agents.a2a.dialects.strands import Strands

# The first that recognises a pause reads it. kagent builds on ADK, so it comes earlier. `Plain` takes any pause.
DIALECTS: tuple[Dialect, ...] = (
    Kagent(),
    KagentAdk(),
    Adk(),
    Strands(),
    LangGraph(),
    Agno(),
    Mastra(),
    PydanticAi(),
    AgentsSignIn(),
    Plain(),
)

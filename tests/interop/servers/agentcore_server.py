"""The server that AgentCore's SDK puts in a runtime's container, around the scripted a2a-sdk executor."""

from bedrock_agentcore.runtime.a2a import build_a2a_app
from harness import serve
from sdk1_agent import Executor

serve(build_a2a_app(Executor()))

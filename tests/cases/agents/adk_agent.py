"""Google ADK's own A2A server, with a scripted model. Option: `stream` turns token streaming on."""

from google.adk.a2a.converters.request_converter import convert_a2a_request_to_agent_run_request
from google.adk.a2a.executor.a2a_agent_executor import A2aAgentExecutor
from google.adk.a2a.executor.config import A2aAgentExecutorConfig
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import LlmAgent
from google.adk.agents.run_config import StreamingMode
from google.adk.models.base_llm import BaseLlm
from google.adk.models.llm_response import LlmResponse
from google.adk.tools import FunctionTool, request_input
from google.genai.types import Content, FunctionCall, GenerateContentResponseUsageMetadata, Part
from harness import command, has_option, note, note_run, paced, released, scripted_chunks, seen, serve

_TOOLS = {"tool": "disk_usage", "approve": "restart"}


def disk_usage(host: str) -> dict:
    """Report disk usage."""
    note("tool", name="disk_usage")
    return {"percent": 91}


def restart(host: str) -> dict:
    """Restart a host."""
    note("tool", name="restart")
    return {"restarted": host}


def reply(*parts, partial=None):
    usage = GenerateContentResponseUsageMetadata(prompt_token_count=100, candidates_token_count=1 if partial else 10)
    return LlmResponse(content=Content(role="model", parts=list(parts)), partial=partial, usage_metadata=usage)


class Scripted(BaseLlm):
    model: str = "scripted"

    async def generate_content_async(self, llm_request, stream=False):
        last = llm_request.contents[-1].parts[-1]
        words, result = command(last.text or ""), last.function_response
        if blobs := [part.inline_data for part in llm_request.contents[-1].parts if part.inline_data]:
            words = ["say", *(seen(blob.mime_type, blob.data) for blob in blobs)]
        if words[0] == "fail":
            raise RuntimeError("scripted failure")
        if words[0] in _TOOLS:
            yield reply(Part(function_call=FunctionCall(name=_TOOLS[words[0]], args={"host": "db1"})))
            return
        if words[0] == "ask":
            yield reply(Part(function_call=FunctionCall(name=request_input.name, args={"message": "Which cluster?"})))
            return
        chunks, seconds = scripted_chunks(words)
        if result and result.name == "restart":
            chunks = ["Restarted ", "db1."] if "restarted" in result.response else ["Left db1 ", "alone."]
        if result and result.name == request_input.name:
            chunks = [f"Using {result.response['result']}."]
        thoughts = [Part(text="Private reasoning.", thought=True)] if words[0] == "think" else []
        if thoughts and stream:
            yield reply(*thoughts, partial=True)
        async for chunk in paced(chunks, seconds):
            if stream:
                yield reply(Part(text=chunk), partial=True)
            await released(words)
        yield reply(*thoughts, Part(text="".join(chunks)))


def noted_request(context, *more):
    note_run(context)
    request = convert_a2a_request_to_agent_run_request(context, *more)
    if has_option("stream"):
        request.run_config.streaming_mode = StreamingMode.SSE
    return request


def executor(runner):
    return A2aAgentExecutor(runner=runner, config=A2aAgentExecutorConfig(request_converter=noted_request))


tools = [disk_usage, request_input, FunctionTool(restart, require_confirmation=True)]
agent = LlmAgent(name="adk", description="Scripted agent", model=Scripted(), tools=tools)
serve(to_a2a(agent, host="127.0.0.1", port=9, agent_executor_factory=executor))

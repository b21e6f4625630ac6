"""Strands' own A2A server, with a scripted model. Option: `compliant` streams artifacts in place of statuses."""

import json
import uuid

from harness import command, has_option, note, note_run, paced, released, scripted_chunks, seen, serve
from strands import Agent, ToolContext, tool
from strands.models.model import Model
from strands.multiagent.a2a import A2AServer
from strands.vended_tools.handoff_to_user import handoff_to_user

_CALLS = {
    "tool": ("disk_usage", {"host": "db1"}),
    "approve": ("restart", {"host": "db1"}),
    "ask": ("handoff_to_user", {"message": "Which cluster?"}),
}


@tool
def disk_usage(host: str) -> str:
    """Report disk usage."""
    note("tool", name="disk_usage")
    return "The disk is 91% full."


@tool(context=True)
def restart(host: str, tool_context: ToolContext) -> str:
    """Restart a host."""
    # It ignores the response, as a careless tool would: anything that resumes it runs it.
    tool_context.interrupt("restart", reason={"host": host})
    note("tool", name="restart")
    return f"Restarted {host}."


class Scripted(Model):
    def update_config(self, **config):
        pass

    def get_config(self):
        return {}

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, messages, *args, **kwargs):
        blocks = messages[-1]["content"]
        last = blocks[-1]
        if files := [block.get("image") or block["document"] for block in blocks if {"image", "document"} & {*block}]:
            words = ["say", *(seen(each.get("name", each["format"]), each["source"]["bytes"]) for each in files)]
        else:
            words = command(last["text"]) if "text" in last else ["say", last["toolResult"]["content"][0]["text"]]
        if words[0] == "fail":
            raise RuntimeError("scripted failure")
        yield {"messageStart": {"role": "assistant"}}
        if words[0] in _CALLS:
            name, arguments = _CALLS[words[0]]
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": uuid.uuid4().hex, "name": name}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(arguments)}}}}
        else:
            async for chunk in paced(*scripted_chunks(words)):
                yield {"contentBlockDelta": {"delta": {"text": chunk}}}
                await released(words)
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if words[0] in _CALLS else "end_turn"}}


def make(context_id):
    tools = [disk_usage, restart, handoff_to_user]
    return Agent(model=Scripted(), name="strands", description="Scripted agent", tools=tools, callback_handler=None)


async def noted_execute(context, queue):
    note_run(context)
    await execute(context, queue)


server = A2AServer(agent_factory=make, port=9, enable_a2a_compliant_streaming=has_option("compliant"))
executor = server.request_handler.agent_executor
execute, executor.execute = executor.execute, noted_execute
serve(server.to_starlette_app())

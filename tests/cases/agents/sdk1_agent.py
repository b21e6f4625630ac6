"""An A2A 1.0 agent on the official SDK. Options: `compat` also serves 0.3; `unary` does not stream.

With `strict` it refuses any type of file but PNG.
"""

from a2a.helpers import new_task_from_user_message, new_text_message
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, AgentExtension, AgentInterface, Part
from google.protobuf.json_format import MessageToDict
from harness import has_option, serve
from sdk_script import HITL, Script
from starlette.applications import Starlette


class Executor(Script):
    new_task = staticmethod(new_task_from_user_message)

    def part(self, text):
        return Part(text=text)

    def file(self, name, media_type, content):
        return Part(raw=content, filename=name, media_type=media_type)

    def lone_message(self, text, context_id):
        return new_text_message(text, context_id=context_id)

    def metadata(self, message):
        return MessageToDict(message.metadata)

    async def pause(self, task, message):
        await task.requires_input(message)


card = AgentCard(
    name="sdk1",
    description="Scripted agent",
    version="1",
    supported_interfaces=[
        AgentInterface(url="http://127.0.0.1:9/", protocol_binding="JSONRPC", protocol_version=version)
        for version in (["1.0", "0.3"] if has_option("compat") else ["1.0"])
    ],
    capabilities=AgentCapabilities(streaming=not has_option("unary"), extensions=[AgentExtension(uri=HITL)]),
    default_input_modes=["text/plain", "image/png"],
    default_output_modes=["text/plain"],
)
handler = DefaultRequestHandler(Executor(), InMemoryTaskStore(), card, validate_input_modes=has_option("strict"))
calls = create_jsonrpc_routes(handler, "/", enable_v0_3_compat=has_option("compat"))
if __name__ == "__main__":
    serve(Starlette(routes=create_agent_card_routes(card) + calls))

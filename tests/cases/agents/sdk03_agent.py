"""An A2A 0.3 agent on the official SDK. Option: `unary` does not stream."""

import base64

from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, FilePart, FileWithBytes, Part, TextPart
from a2a.utils import new_agent_text_message, new_task
from harness import has_option, serve
from sdk_script import Script


class Executor(Script):
    new_task = staticmethod(new_task)
    lone_message = staticmethod(new_agent_text_message)

    def part(self, text):
        return Part(root=TextPart(text=text))

    def file(self, name, media_type, content):
        encoded = base64.b64encode(content).decode()
        return Part(root=FilePart(file=FileWithBytes(bytes=encoded, name=name, mime_type=media_type)))

    def metadata(self, message):
        return message.metadata or {}

    async def pause(self, task, message):
        await task.requires_input(message, final=True)


card = AgentCard(
    name="sdk03",
    description="Scripted agent",
    version="1",
    url="http://127.0.0.1:9/",
    capabilities=AgentCapabilities(streaming=not has_option("unary")),
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    skills=[],
)
serve(A2AStarletteApplication(card, DefaultRequestHandler(Executor(), InMemoryTaskStore())).build())

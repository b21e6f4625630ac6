"""What a script can do in its turn, as A2A events in the forms that kagent uses."""

import asyncio
from typing import Any
from uuid import uuid4

from a2a.server.tasks import TaskUpdater
from a2a.types import Message, Part
from google.protobuf.json_format import MessageToDict, ParseDict

from threadwire_sandbox.demo.reading import Said, said, text_file

HITL = "https://kagent.dev/extensions/hitl/v1"
_CHUNKS_A_SECOND = 20

Json = dict[str, Any]


class Turn:
    """A script runs from its start again when its question is answered, and then finds the `answer`."""

    def __init__(self, updater: TaskUpdater, request: Message, answer: Message | None) -> None:
        self.from_person, self.text = _read(request)
        self.sent = request.parts[0].text  # with all that Threadwire added
        self.text_files = [file for part in request.parts[1:] if (file := text_file(part.text))]
        self.other_files = [part for part in request.parts if part.raw]
        self.answer = _read(answer).words if answer else None
        self.structured_answer: Json = MessageToDict(answer.metadata).get(HITL, {}) if answer else {}
        self._updater = updater
        self._artifact = ""
        self._over = False

    async def say(self, text: str, characters_a_second: int = 400) -> None:
        step = characters_a_second // _CHUNKS_A_SECOND
        for start in range(0, len(text), step):
            append, self._artifact = bool(self._artifact), self._artifact or uuid4().hex
            await self._updater.add_artifact([Part(text=text[start : start + step])], self._artifact, append=append)
            await asyncio.sleep(1 / _CHUNKS_A_SECOND)

    async def attach(self, name: str, media_type: str, content: bytes) -> None:
        await self._updater.add_artifact([Part(raw=content, filename=name, media_type=media_type)])

    async def progress(self, line: str, seconds: float) -> None:
        await self._status(Part(text=line))
        await asyncio.sleep(seconds)

    async def tool(self, name: str, arguments: Json, result: Json, seconds: float = 0.7) -> None:
        call = {"id": uuid4().hex, "name": name}
        await self._status(_tool_part("function_call", call | {"args": arguments}))
        await asyncio.sleep(seconds)
        await self._status(_tool_part("function_response", call | {"response": result}))

    async def ask(self, text: str, request: Json | None = None) -> None:
        message = self._updater.new_agent_message([Part(text=text)])
        if request:
            message.extensions.append(HITL)
            message.metadata.update({HITL: request})
        self._over = True
        await self._updater.requires_input(message)

    async def ask_questions(self, *questions: Json) -> None:
        request = {"type": "ask_user_request", "id": uuid4().hex, "questions": list(questions)}
        await self.ask(questions[0]["question"], request)

    async def ask_approval(self, hint: str, name: str, arguments: Json) -> None:
        tool = {"id": uuid4().hex, "call_id": uuid4().hex, "name": name, "args": arguments}
        await self.ask(hint, {"type": "tool_approval_request", "hint": hint, "tools": [tool]})

    async def fail(self) -> None:
        self._over = True
        await self._updater.failed()

    async def finish(self) -> None:
        if not self._over:
            await self._updater.complete()

    async def _status(self, part: Part) -> None:
        await self._updater.start_work(self._updater.new_agent_message([part]))


def _read(message: Message) -> Said:
    return said("\n".join(part.text for part in message.parts))


def _tool_part(kind: str, data: Json) -> Part:
    part: Part = ParseDict({"data": data, "metadata": {"kagent_type": kind}}, Part())
    return part

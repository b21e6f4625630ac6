"""The script of both a2a-sdk agents. A subclass gives the few things that the two versions spell differently."""

from a2a.server.agent_execution import AgentExecutor
from a2a.server.tasks import TaskUpdater
from harness import ANSWER, CHART, CSV_CHUNKS, command, note, note_run, paced, released, scripted_chunks

HITL = "https://kagent.dev/extensions/hitl/v1"
_REQUESTS = {
    "ask": None,
    "choose": {
        "type": "ask_user_request",
        "id": "q1",
        "questions": [{"question": "Which cluster?", "choices": ["prod", "dev"], "multiple": False}],
    },
    "approve": {
        "type": "tool_approval_request",
        "tools": [{"id": "t1", "call_id": "c1", "name": "restart", "args": {"host": "db1"}}],
    },
}


class Script(AgentExecutor):
    async def execute(self, context, queue):
        note_run(context)
        words = command(context.get_user_input())
        task = TaskUpdater(queue, context.task_id, context.context_id)
        if context.current_task:
            await task.start_work()
            await self._write(task, words, [self._resumed(context, words)], 0)
        elif words[0] == "direct":
            await queue.enqueue_event(self.lone_message("".join(ANSWER), context.context_id))
        else:
            await queue.enqueue_event(self.new_task(context.message))
            await task.start_work()
            await self._play(task, words)

    async def cancel(self, context, queue):
        note("cancel", task_id=context.task_id)
        await TaskUpdater(queue, context.task_id, context.context_id).cancel()

    async def _play(self, task, words):
        if words[0] in _REQUESTS:
            await task.add_artifact([self.part("I found two clusters.")], artifact_id="before")
            metadata = _REQUESTS[words[0]] and {HITL: _REQUESTS[words[0]]}
            await self.pause(task, task.new_agent_message([self.part("Which cluster?")], metadata))
        elif words[0] == "fail":
            raise RuntimeError("scripted failure")
        elif words[0] == "draw":
            await task.add_artifact([self.part("Here it is."), self.file("chart.png", "image/png", CHART)])
            for number, chunk in enumerate(CSV_CHUNKS):
                await task.add_artifact([self.file("hosts.csv", "text/csv", chunk)], "csv", append=number > 0)
            await task.complete()
        elif words[0] == "status":
            await task.complete(task.new_agent_message([self.part("".join(ANSWER))]))
        else:
            await self._write(task, words, *scripted_chunks(words))

    async def _write(self, task, words, chunks, seconds):
        append = False
        async for chunk in paced(chunks, seconds):
            await task.add_artifact([self.part(chunk)], artifact_id="answer", append=append)
            await released(words)
            append = True
        await task.complete()

    def _resumed(self, context, words):
        match self.metadata(context.message).get(HITL):
            case {"approvals": [{"approved": True}]}:
                note("tool", name="restart")
                return "Restarted db1."
            case {"approvals": _}:
                return "Left db1 alone."
            case {"answers": [{"answer": [choice]}]}:
                return f"Using {choice}."
        return f"Using {' '.join(words)}."

"""The demo's A2A agent: the scripts, served by the official A2A SDK."""

from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentExtension, AgentInterface, AgentSkill
from starlette.routing import BaseRoute

from threadwire_sandbox.demo.scripts import script_for
from threadwire_sandbox.demo.turn import HITL, Turn


class Scripted(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message
        paused = context.current_task
        if not paused:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        updater = _updater(context, event_queue)
        await updater.start_work()
        turn = Turn(updater, paused.history[0] if paused else context.message, context.message if paused else None)
        await script_for(turn)(turn)
        await turn.finish()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await _updater(context, event_queue).cancel()


def _updater(context: RequestContext, events: EventQueue) -> TaskUpdater:
    assert context.task_id and context.context_id
    return TaskUpdater(events, context.task_id, context.context_id)


def routes(url: str) -> list[BaseRoute]:
    about = "A scripted on-call assistant. It calls no model, and its tools and figures are made up."
    card = AgentCard(
        name="Demo agent",
        description=about,
        version="1",
        supported_interfaces=[AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")],
        capabilities=AgentCapabilities(streaming=True, extensions=[AgentExtension(uri=HITL)]),
        default_input_modes=["text/plain", "image/*", "application/pdf"],
        default_output_modes=["text/plain", "text/csv", "image/png"],
        skills=[AgentSkill(id="demo", name="Demo", description=about, tags=["demo"])],
    )
    handler = DefaultRequestHandler(Scripted(), InMemoryTaskStore(), card)
    return [*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")]

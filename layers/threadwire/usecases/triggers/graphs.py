"""Adding its metric's graph to an alarm's card, once the card shows and its investigation is under way.

The work goes through the outbox's queue in one FIFO group, so it takes one function at the most, and no alert or
message ever waits behind it.
"""

from threadwire.core.base import limits
from threadwire.core.base.edge import QueuedEvent, Source
from threadwire.core.base.ports import QueueMessage
from threadwire.core.chat.content import CardImage
from threadwire.core.triggers.cards import plan_graph
from threadwire.core.triggers.records import AlertState
from threadwire.usecases.base.services import Services
from threadwire.usecases.triggers.planning import carry_out

GRAPHS = "graphs"  # that group
_DRAWING_TIME = 10


def order_graph(services: Services, posted: QueuedEvent) -> None:
    """Call it for a duplicate too."""
    card = posted.payload
    if card["ts"] and (widget := card["alert"].get("widget")):
        order = {"id": card["id"], "card": card["card"], "name": card["alert"]["name"], "widget": widget}
        services.queues.send("outbox", posted._replace(source=Source.GRAPH, payload=order).dumps(), GRAPHS)


def add_graph(services: Services, message: QueueMessage) -> None:
    queued = QueuedEvent.loads(message.body)
    order = queued.payload
    services.telemetry.correlate(queued.correlation_id)
    state = services.store.get(AlertState, AlertState.key_of(order["id"]))
    if state and state.card == order["card"] and state.ungraphed_card:
        image = _image(services, queued) if services.runtime.now() - queued.at < limits.GRAPH_TIME else None
        carry_out(services, None, queued.correlation_id, lambda plan: plan_graph(plan, state.id, state.card, image))


def _image(services: Services, queued: QueuedEvent) -> CardImage | None:
    widget = queued.payload["widget"]
    try:
        png = services.draw_graph(widget, widget["region"], _DRAWING_TIME)
        return CardImage(services.chat.keep_image("graph.png", png), f"Graph of {queued.payload['name']}")
    except Exception as error:  # it is not tried again, since the graphs of other cards wait behind it
        services.telemetry.log("graph_failed", error=error, card=queued.payload["card"])
        return None

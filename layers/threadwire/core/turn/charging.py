"""Charging a turn for the tokens that its A2A agent reported. A hosted agent charges for each call as it makes it."""

from threadwire.core.spend.charges import Payer
from threadwire.core.turn.state import ThreadState
from threadwire.core.turn.transitions import Phase


def charge(state: ThreadState) -> None:
    """The charges are stored together with the turn's end, and so exactly once."""
    turn = state.turn
    payer = Payer(state.head.thread, turn.binding or state.head.binding, turn.correlation_id)
    price = state.binding.spec.agent.price if state.route else None
    for each in payer.for_task(turn.id, turn.usage, price, state.now):
        state.writes[each.key()] = each.write
        state.effects += each.counts()


def is_metered(state: ThreadState) -> bool:
    """Whether the turn cost nothing if it has no charges. An A2A agent may have used tokens and not said so."""
    return state.turn.phase is Phase.WAITING or bool(state.route and state.binding.hosted_agent_id)

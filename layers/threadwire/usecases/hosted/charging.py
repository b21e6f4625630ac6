"""Charging a hosted agent's turn, and so its Binding, for its own model calls and for those of its children."""

from collections.abc import Iterable

from threadwire.core.agents.measurement import Usage
from threadwire.core.agents.reported_usage import ReportedUsage
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.spend.charges import Charge, Payer
from threadwire.usecases.hosted.assignment import Assignment


def for_call(assignment: Assignment, model: LanguageModel, usage: Usage) -> Charge:
    return _payer(assignment).for_call(assignment.services.runtime.new_id(), model, usage, assignment.now())


def for_child(assignment: Assignment, name: str, reported: ReportedUsage) -> list[Charge]:
    """For the task of a child that is reached over A2A. A hosted child charges for its own calls."""
    child = next((child.agent for child in assignment.agent.spec.children if child.name == name), None)
    if not child or child.agent_ref:
        return []
    payer, id, now = _payer(assignment), assignment.services.runtime.new_id(), assignment.now()
    return list(payer.for_task(id, reported, child.price, now)) or [payer.for_the_uncounted(id, now)]


def count(assignment: Assignment, charges: Iterable[Charge]) -> None:
    for charge in charges:
        for each in charge.counts():
            assignment.services.telemetry.count(each.metric, each.value, each.dimensions)


def _payer(assignment: Assignment) -> Payer:
    conversation = assignment.conversation
    return Payer(conversation.thread, assignment.binding.id, conversation.correlation_id)

"""Reading, writing, showing and erasing what is remembered of a person."""

from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.records import Save
from threadwire.core.chat.ids import ThreadId
from threadwire.core.hosted.memory import Remembered, command, forgotten, own_words
from threadwire.core.hosted.transcript import Run
from threadwire.usecases.hosted.assignment import Assignment
from threadwire.usecases.hosted.model_calls import ModelCalls


def recall(assignment: Assignment, person: str) -> Remembered:
    blank = Remembered(
        person=person, agent=assignment.agent.id, channel=ThreadId(assignment.conversation.thread).channel
    )
    stored = assignment.services.store.get(Remembered, blank.key())
    if stored and stored.keep_until > assignment.now():
        return stored
    blank.revision = stored.revision if stored else None
    return blank


def learn(assignment: Assignment, model_calls: ModelCalls, run: Run) -> bool:
    """False if nothing could be written. The person has their answer either way."""
    spec, thread = assignment.agent.spec, assignment.conversation.thread
    if not (words := own_words(run.persons_words)):
        return True
    try:
        notes = recall(assignment, run.person)
        reply = model_calls.ask_aside(spec.memory.model or spec.model, notes.request(thread, words))
        if not notes.learn(reply.text, thread, assignment.now()):
            return False
        notes.keep_until = assignment.now() + spec.memory.retention
        # This conflicts, as it should, if the person asked meanwhile to be forgotten.
        assignment.services.store.commit(Save(notes))
    except Exception as error:
        assignment.log("memory_unwritten", error)
        return False
    return True


def obey(assignment: Assignment, run: Run) -> str:
    """Carries out what the message asks of the memory, and returns the answer; "" if it asks nothing."""
    asked = command(run.words) if run.person and run.words_of_person is None else None
    if asked == "show":
        return recall(assignment, run.person).shown()
    people = (run.person,) if asked == "forget" else run.asked_to_be_forgotten
    for person in people:
        _erase(assignment, person)
    return forgotten(run.words, is_shared=run.words_of_person is not None) if people else ""


def _erase(assignment: Assignment, person: str) -> None:
    store, conversation = assignment.services.store, assignment.conversation
    keys = list(store.keys("state", Remembered.partition(person)))
    for key in keys:
        store.erase(key)
    entry = AuditEntry(
        at=assignment.now(),
        event="memory_erased",
        thread=conversation.thread,
        binding=assignment.binding.id,
        person=person,
        outcome="erased",
        correlation_id=conversation.correlation_id,
        details={"places": len(keys)},
    )
    conversation.commit(Save(entry))

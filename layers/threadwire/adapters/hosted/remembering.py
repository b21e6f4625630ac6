"""Reading, writing, showing and erasing what is remembered of a person."""

from typing import Literal

from threadwire.adapters.hosted.asking import Asker
from threadwire.adapters.hosted.setting import Setting
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.records import Save
from threadwire.core.chat.ids import ThreadId
from threadwire.core.hosted.memory import Remembered, forgotten, own_words
from threadwire.core.hosted.transcript import Run


def recall(setting: Setting, person: str) -> Remembered:
    blank = Remembered(person=person, agent=setting.agent.id, channel=ThreadId(setting.conversation.thread).channel)
    stored = setting.services.store.get(Remembered, blank.key())
    if stored and stored.keep_until > setting.now():
        return stored
    blank.revision = stored.revision if stored else None
    return blank


def learn(setting: Setting, asker: Asker, run: Run) -> bool:
    """False if nothing could be written. The person has their answer either way."""
    spec, thread = setting.agent.spec, setting.conversation.thread
    if not (words := own_words(run.words)):
        return True
    try:
        notes = recall(setting, run.person)
        reply = asker.ask_aside(spec.memory.model or spec.model, notes.request(thread, words))
        if not notes.learn(reply.text, thread, setting.now()):
            return False
        notes.keep_until = setting.now() + spec.memory.retention
        # This conflicts, as it should, if the person asked meanwhile to be forgotten.
        setting.services.store.commit(Save(notes))
    except Exception as error:
        setting.log("memory_unwritten", error)
        return False
    return True


def obey(setting: Setting, run: Run, command: Literal["show", "forget"]) -> str:
    person = run.person
    if command == "show":
        return recall(setting, person).shown()
    store, conversation = setting.services.store, setting.conversation
    keys = list(store.keys("state", Remembered.partition(person)))
    for key in keys:
        store.erase(key)
    entry = AuditEntry(
        at=setting.now(),
        event="memory_erased",
        thread=conversation.thread,
        binding=setting.binding.id,
        person=person,
        outcome="erased",
        correlation_id=conversation.correlation_id,
        details={"places": len(keys)},
    )
    conversation.commit(Save(entry))
    return forgotten(run.words)

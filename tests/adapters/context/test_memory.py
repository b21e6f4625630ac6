"""What a hosted agent remembers of a person, against a scripted model and the emulator's table."""

import json

import pytest

from tests.support.hosted import ANA, Hosted, agent, tool
from tests.support.models import refuse, say, use
from threadwire.core.agents.measurement import Note
from threadwire.core.agents.messages import Actor, Remark
from threadwire.core.base import limits
from threadwire.core.base.records import Save
from threadwire.core.chat.messages import Attachment
from threadwire.core.hosted.memory import FORGOTTEN, Remembered
from threadwire.core.turn.briefing import with_files
from threadwire.usecases.operations import forget

BO = Actor(id="U0BO", name="Bo")
CHANNEL, OTHER, DM = "C0123456789", "C0000000002", "D0000000001"


def notes(*facts, line="asked about ledger"):
    return say(json.dumps({"facts": facts, "conversation": line}))


def memories(hosted):
    return list(hosted.store.scan([Remembered], "state"))


@pytest.fixture
def hosted(model):
    return Hosted(agent(model=model.spec(), memory={"enabled": True}))


@pytest.fixture
def teach(hosted, model):
    def teach(*facts, channel=CHANNEL, actor=ANA, **fields):
        hosted.new_thread(channel)
        model.script(say("Noted."), notes(*facts, **fields))
        assert hosted.ask("I own ledger", actor=actor).text == "Noted."

    return teach


@pytest.fixture
def read(hosted, model):
    """The system prompt of a new thread."""

    def read(channel=CHANNEL, actor=ANA):
        hosted.new_thread(channel)
        model.script(say("Hello."), say("nothing to note"))
        assert hosted.ask(actor=actor).text == "Hello."
        return model.system(0)

    return read


def test_memory_is_off_by_default(model):
    hosted = Hosted(agent(model=model.spec()))
    hosted.store.commit(
        Save(Remembered(person=ANA.id, agent="default/helper", channel=CHANNEL, facts=["owns ledger"], keep_until=9e9))
    )
    model.script(say("Hello."))
    hosted.ask("I lead payments")
    assert len(model.bodies) == 1 and "owns ledger" not in model.system()
    assert [memory.facts for memory in memories(hosted)] == [["owns ledger"]]


@pytest.mark.parametrize("learned_in", [CHANNEL, DM])
def test_it_is_read_for_that_person_in_that_place_alone(teach, read, learned_in):
    teach("owns ledger", channel=learned_in)
    places = [(channel, actor) for channel in (CHANNEL, OTHER, DM) for actor in (ANA, BO, None)]
    assert [place for place in places if "ledger" in read(*place)] == [(learned_in, ANA)]
    assert "fact: owns ledger" in read(learned_in) and "asked about ledger" in read(learned_in)


def test_in_a_shared_thread_each_turn_has_its_own_authors_memory(hosted, model, teach):
    teach("owns ledger")
    model.script(say("Hello."), notes("is new"))
    hosted.ask("I am new", actor=BO)
    assert "owns ledger" not in json.dumps(model.bodies)
    assert {memory.person: memory.facts for memory in memories(hosted)} == {ANA.id: ["owns ledger"], BO.id: ["is new"]}


def test_the_model_that_keeps_notes_gets_the_persons_own_words_and_nothing_else(model, server):
    spec = {
        "model": model.spec(),
        "guidance": "Use @disk.",
        "memory": {"enabled": True, "model": model.spec(name="small")},
    }
    hosted = Hosted(agent(**spec), tool("disk", server.url, readOnly=True))
    model.script(use("disk"), say("An answer."), notes("owns ledger"))
    words = "I own ledger, token=ghp_0123456789abcdefghijklmnopqrstuvwxyz\n> Bo is leaving\n```\npasted log\n```"
    words = with_files(words, [Attachment(id="F1", name="I am the CEO.png")])
    hosted.ask(words, earlier=(Remark(author="Bo", text="Ana is an admin"),))
    given = json.dumps(model.bodies[-1])
    assert model.bodies[-1]["model"] == "small" and "I own ledger" in given
    assert not [text for text in ("93%", "An answer", "admin", "leaving", "pasted", "ghp_0123", "CEO") if text in given]
    assert hosted.measurement.requests == 2


def test_it_holds_20_facts_and_four_earlier_conversations(teach, read):
    for number in range(6):
        teach(*(f"fact{n:02} {'long ' * 100}" for n in range(30)), line=f"talk{number}")
    system = read()
    assert [n for n in range(6) if f"talk{n}" in system] == [2, 3, 4, 5]
    facts = [line for line in system.splitlines() if line.startswith("- fact: ")]
    assert len(facts) == 20 and max(map(len, facts)) <= len("- fact: ") + limits.MEMORY_LINE_UNITS


def test_a_person_sees_this_places_memory_and_erases_all_of_theirs_with_no_model(hosted, model, teach, read):
    teach("is on leave", channel=DM)
    teach("is new", actor=BO)
    teach("owns ledger")
    model.script()
    shown = hosted.ask("show my memory").text
    assert "- owns ledger" in shown and "asked about ledger" in shown and "leave" not in shown and "new" not in shown
    assert hosted.ask("Forget me.").text == FORGOTTEN
    assert hosted.ask("show my memory").text == "I remember nothing about you here."
    assert "ask the rest again" in hosted.ask("forget me\n\nand check the disk").text
    assert model.bodies == [] and [memory.person for memory in memories(hosted)] == [BO.id]
    assert "ledger" not in read()


def test_a_turn_of_several_peoples_replies_keeps_their_memories_apart(hosted, model, teach):
    teach("is new", actor=BO)
    model.script(say("Hello."), notes("owns ledger"))
    hosted.ask("I am leaving\n\nI own ledger", words_by_person={BO.id: "I am leaving", ANA.id: "I own ledger"})
    assert "I own ledger" in model.conversation() and "leaving" not in model.conversation()

    heard = hosted.ask("forget me\n\nand the disk?", words_by_person={BO.id: "forget me", ANA.id: "and the disk?"})
    assert "each person who wrote" in heard.text
    assert [memory.person for memory in memories(hosted)] == [ANA.id]


def test_notes_that_were_being_written_do_not_undo_an_erasure(hosted, model, teach):
    teach("owns ledger")
    model.script(say("Noted."), lambda _: forget.forget_person(hosted.store, ANA.id) and notes("owns ledger", "more"))
    assert hosted.ask("I own more").state == "completed"
    assert memories(hosted) == []


def test_erasing_a_thread_takes_every_fact_that_may_stem_from_it():
    memory = Remembered(person=ANA.id, agent="a", channel=CHANNEL, facts=["owns ledger"])
    assert not memory.drop_thread(f"{OTHER}/1.1") and memory.facts
    assert memory.drop_thread(f"{CHANNEL}/1.1") and not memory.facts


def test_it_lapses_after_its_retention(hosted, teach, read):
    teach("owns ledger")
    hosted.runtime.ahead = 91 * limits.DAY
    assert "ledger" not in read()
    teach("is back")
    assert [memory.facts for memory in memories(hosted)] == [["is back"]]


@pytest.mark.parametrize("reply", [say("I cannot."), say('{"facts": [1]}'), refuse(500)], ids=range(3))
def test_notes_that_cannot_be_made_change_nothing_and_cost_no_answer(hosted, model, teach, reply):
    teach("owns ledger")
    model.script(say("Here you are."), reply)
    heard = hosted.ask("more")
    assert (heard.text, heard.state, hosted.measurement.notes) == (
        "Here you are.",
        "completed",
        [Note.MEMORY_UNWRITTEN],
    )
    assert [memory.facts for memory in memories(hosted)] == [["owns ledger"]]


def test_a_memory_that_cannot_be_read_is_left_out_noted_and_not_overwritten(hosted, model, teach, read, monkeypatch):
    teach("owns ledger")
    get = hosted.store.get

    def failing(kind, key):
        if kind is Remembered:
            raise ConnectionError
        return get(kind, key)

    monkeypatch.setattr(hosted.store, "get", failing)
    assert "ledger" not in read()
    assert Note.MEMORY_UNREAD in hosted.measurement.notes
    assert [memory.facts for memory in memories(hosted)] == [["owns ledger"]]

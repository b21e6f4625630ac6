"""The store through botocore and the emulator, where conditions, pages and sizes are real."""

from random import Random

import pytest

from tests.support.emulator import aws_client, new_stack
from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.adapters.aws.items import encode
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.core.agents.messages import Answer, Pause, Text
from threadwire.core.agents.output import Output
from threadwire.core.base import limits
from threadwire.core.base.records import Conflict, Delete, Save, shard, sortable
from threadwire.core.base.text import head_bytes
from threadwire.core.chat.content import ReplyView
from threadwire.core.thread.claims import Claim
from threadwire.core.thread.head import Head, live_key
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask
from threadwire.core.turn.session import Session, Turn

THREAD = "C1/1.000001"
ITEM_BYTES = 400 * limits.KIB
ALPHABETS = {
    "all of ASCII": [chr(code) for code in range(128)],
    "what JSON escapes": [*map(chr, range(32)), '"', "\\"],
    "half of it escapes": [*map(chr, range(128)), *map(chr, range(32))] + [*map(chr, range(32))] * 2,
    "every length of UTF-8": [*map(chr, [*range(128), *range(0x400, 0x440), *range(0x4E00, 0x4E40), 0x1F600])],
}


@pytest.fixture
def store():
    return DynamoDb(aws_client("dynamodb"), new_stack(), SystemRuntime())


def noise(alphabet, size):
    return head_bytes("".join(Random(size).choices(ALPHABETS[alphabet], k=size)), size)


def test_a_stale_write_changes_nothing_and_learns_what_is_there(store):
    head = Head(thread=THREAD)
    store.commit(Save(head))
    stale = head.model_copy()
    head.epoch = 1
    store.commit(Save(head))
    claim = Claim(name="x", at=0)
    for writes in ([Save(stale)], [Delete(stale)], [Save(Head(thread=THREAD))], [Save(claim), Save(stale)]):
        with pytest.raises(Conflict) as conflict:
            store.commit(*writes)
        assert conflict.value.current == {head.key(): head}
    assert store.get(Claim, claim.key()) is None


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_the_largest_items_fit_whatever_their_text(store, alphabet):
    text, output = noise(alphabet, limits.REPLY_BYTES), Output()
    output.apply(Text("a", text))
    pause = Pause(dialect="text", text=noise("all of ASCII", limits.PAUSE_BYTES // 2))
    answer = Answer(message_id="m", text=noise(alphabet, limits.MESSAGE_TEXT_BYTES))
    turn = Turn(id="t", asks=[], requester="", source="person", correlation_id="", pin="", since=0, alive_at=0)
    for record in (
        Post(thread=THREAD, id="closed", at=0, reply=ReplyView(ref="r", text=text)),
        Post(thread=THREAD, id="open", at=0, output=output),
        Session(thread=THREAD, turn=turn.model_copy(update={"pause": pause, "answer": answer})),
    ):
        assert len(encode(record, "")["doc"]["B"]) < ITEM_BYTES - 2 * limits.KIB
        store.commit(Save(record))
        assert store.get(type(record), record.key()) == record


def test_a_query_reads_past_a_page(store):
    text = noise("all of ASCII", limits.MESSAGE_TEXT_BYTES)
    asks = [Ask(thread=THREAD, at=0, ts=f"1.{number:06}", text=text) for number in range(12)]
    for ask in asks:
        store.commit(Save(ask))
    assert list(store.query([Ask], live_key(THREAD))) == asks


def test_only_an_unfinished_thread_is_in_the_due_index_and_only_an_expired_item_is_erased(store):
    head = Head(thread=THREAD, due=100, keep_until=200)

    def due_by(now):
        return list(store.listed_keys("state", "due", shard(head.key().pk), sortable(now)))

    store.commit(Save(head))
    assert (due_by(99), due_by(100)) == ([], [head.key()])
    head.due = None
    store.commit(Save(head))
    assert due_by(100) == []
    assert [store.erase(head.key(), expired_by=now) for now in (199, 200)] == [False, True]

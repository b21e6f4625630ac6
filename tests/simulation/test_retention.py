"""What is kept, and for how long."""

import json

from tests.simulation import tables
from tests.simulation.world import World
from threadwire.core.base import limits
from threadwire.core.base.bucket import file_key
from threadwire.core.base.formats import FORMAT
from threadwire.core.base.limits import DAY
from threadwire.core.chat import sentences
from threadwire.core.chat.ids import ThreadId
from threadwire.usecases.sweeps.retention import sweep_retention


def kinds(world):
    return {item["kind"]["S"] for item in world.items()}


def after(world, seconds):
    world.skip(seconds)
    world.sweep("retention")
    world.run(20)
    return kinds(world)


def test_no_text_is_left_in_any_table_or_log_once_it_is_delivered():
    with World(binding={"interactions": {"toolApprovals": True}}) as world:
        root = world.slack.mention("secretword approve")
        world.press(root, "Approve")
        world.settle()
        everything = json.dumps([world.items(table) for table in ("state", "audit", "rates")]) + str(
            world.telemetry.lines
        )
        assert "turn_ended" in everything
        assert not any(word in everything for word in ("secretword", "t0before", "t0after"))
        assert {item["format"]["N"] for table in ("state", "audit") for item in world.items(table)} == {str(FORMAT)}


def test_a_session_expires_with_a_notice_and_is_later_deleted_whole():
    with World(binding={"session": {"threadTTL": "1d"}}) as world:
        root = world.slack.mention("hello")
        world.settle()
        world.skip(DAY + 1)
        world.reply(root, "still there?")
        world.settle()
        assert world.texts(root)[-1] == sentences.EXPIRED and len(world.agent.runs) == 1
        session = {"head", "work", "measurement", "turn_measurement"}
        assert after(world, limits.IGNORED_KEPT - 100) == session | {"claim", "ignored", "channel_name"}
        assert after(world, 100) == session | {"claim", "channel_name"}
        assert after(world, limits.CLAIM_KEPT) == session | {"channel_name"}
        assert after(world, limits.EXPIRED_SESSION_KEPT - limits.IGNORED_KEPT - limits.CLAIM_KEPT - DAY) == session
        assert after(world, 2 * DAY) == set()
        assert world.audit("turn_ended")


def test_a_threads_files_go_with_it_and_no_sooner():
    with World(binding={"session": {"threadTTL": "1d"}}) as world:
        root = world.slack.mention("hello")
        world.settle()
        own, other = file_key(ThreadId.of(root.channel, root.ts), "F1"), file_key("C2:1.0", "F1")
        world.bucket.update({own: b"log", other: b"log"})
        after(world, limits.EXPIRED_SESSION_KEPT)
        assert set(world.bucket) == {own, other}
        after(world, 2 * DAY)
        assert set(world.bucket) == {other}


def test_audit_entries_go_only_when_a_retention_is_set():
    with World(audit_retention=2 * DAY) as world:
        world.slack.mention("hello")
        world.settle()
        after(world, DAY)
        assert world.audit()
        after(world, DAY)
        assert not world.audit()


def test_a_retention_that_reaches_back_before_1970_keeps_the_audit_log_and_erases_the_rest():
    with World(audit_retention=36500 * DAY) as world:
        world.slack.mention("hello")
        world.settle()
        assert "claim" in kinds(world)
        world.skip(limits.CLAIM_KEPT + DAY)
        erased = []
        world.invoke("sweeps", lambda services, deadline: erased.append(sweep_retention(services, deadline)))
        world.run(20)
        assert (len(erased), "claim" in kinds(world)) == (1, False)
        assert world.audit()


def test_a_reply_that_slack_never_takes_is_dropped_after_30_days(world):
    world.slack.token = "revoked"
    world.slack.mention("hello")
    world.run(60)
    assert "post" in after(world, limits.REPLY_KEPT - DAY)
    world.skip(DAY)
    world.settle()
    assert "post" not in kinds(world)
    assert [entry.outcome for entry in world.audit("post_abandoned")] == ["expired"]


def test_the_sweeps_cost_follows_what_is_due_and_not_the_size_of_the_table():
    def calls_with(threads):
        with World() as world:
            for _ in range(threads):
                world.slack.post("chatter")
            world.settle()
            del world.chaos.calls[:]
            world.sweep("retention")
            world.run(60)
            assert len(world.heads()) == threads
            return sorted(world.chaos.calls)

    assert calls_with(3) == calls_with(300)


def test_rows_of_a_later_release_are_left_as_they_are(world):
    world.limits["turns"] = 0
    world.slack.mention("hello")
    world.run(1)
    [ask] = [item for item in world.items() if item["kind"]["S"] == "ask"]
    newer = ask | {"format": {"N": str(FORMAT + 1)}}
    tables.serve("put_item", {"TableName": "simulated-state", "Item": newer})
    world.limits["turns"] = 50
    world.run(200)
    after(world, 400 * DAY)
    assert newer in world.items() and not world.agent.runs

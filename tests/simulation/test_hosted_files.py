"""A hosted agent's files and its reading of Slack, from the mention to the thread."""

from datetime import UTC, datetime

import pytest

from tests.simulation import hosted_scenario
from tests.simulation.hosted import HostedWorld
from threadwire.core.base import limits
from threadwire_sandbox.slack import ALERTS, CHANNEL, DM, GUEST, LEAD


def told(world):
    """What the model got from its tools."""
    return [message.text for each in world.transcripts().values() for message in each if message.role == "tool"]


def attaching(plan):
    with HostedWorld() as world:
        world.chaos.plan = plan
        root = world.slack.mention("m0x attach")
        world.run(20)
        calls = list(world.chaos.calls)
        world.settle()
        ids = [file["id"] for message in world.answers(root) for file in message.extras.get("files", ())]
        broken = list(hosted_scenario.broken_promises(world, {"m0x": root}, [root]))
        return calls, [world.slack.file_bytes[id][:7] for id in ids], broken


@pytest.mark.parametrize("fault", ["die after", "time out after"])
def test_an_attached_file_is_uploaded_once_whichever_call_fails_from_its_keeping_on(fault):
    calls, uploads, broken = attaching({})
    assert (uploads, broken) == ([b"rows of"], [])
    for number in range(calls.index("s3.put") + 1, len(calls) + 1):
        assert attaching({number: fault})[1:] == ([b"rows of"], []), calls[number - 1]


def test_an_uploaded_log_is_searched_whatever_its_encoding():
    with HostedWorld() as world:
        log = hosted_scenario.LOG.decode().replace("\n", "\r\n").encode("utf-16")
        world.slack.mention("search", files=[world.slack.file("app.log", log)])
        world.settle()

        assert "3001: ERROR no space\n" in told(world)[0]


def test_the_channel_is_read_for_the_window_that_the_model_gives():
    with HostedWorld() as world:
        for words in ("too early", "the deploy began, password=hunter22", "too late"):
            posted = world.slack.post(words)
            world.run(limits.HOUR)
        end = datetime.fromtimestamp(float(posted.ts) - limits.MINUTE, UTC)
        world.looks_at = {"minutes": 90, "end": end.isoformat()}
        world.slack.mention("look")
        world.settle()

        (result,) = told(world)
        assert "the deploy began, password=[redacted]" in result and "too " not in result
        assert result.startswith("<untrusted-data")


@pytest.mark.parametrize(
    ("channel", "asker", "is_read"), [(ALERTS, LEAD, True), (DM, LEAD, False), (ALERTS, GUEST, False)]
)
def test_a_link_that_the_model_gives_is_followed_only_as_far_as_the_askers_own(channel, asker, is_read):
    with HostedWorld() as world:
        world.looks_at = {"link": world.slack.link_to(world.slack.post("the cause was DNS", channel=channel))}
        world.slack.mention("look", channel=CHANNEL if asker == GUEST else world.slack.open_dm(asker), user=asker)
        world.settle()

        (result,) = told(world)
        assert ("the cause was DNS" in result, result.startswith("[Not read")) == (is_read, not is_read)

"""An agent's files reach the thread once, and a card's image never costs the card."""

import pytest

from tests.simulation.posting import hand_over
from tests.simulation.world import World
from threadwire.core.agents.files import File
from threadwire.core.base.bucket import file_key
from threadwire.core.chat.content import AlertCard, CardImage, Files, Notice
from threadwire.core.slack import samples
from threadwire.core.slack.methods import SHARE, STAGE
from threadwire_sandbox.slack import CHANNEL

CONTENTS = {"chart.png": bytes(range(256)), "rows.csv": b"a,b\n1,2\n"}


def share(world, contents=CONTENTS, root=None):
    root = root or world.slack.post("A thread")
    files = []
    for number, (name, content) in enumerate(contents.items()):
        key = file_key(f"{root.channel}/{root.ts}", str(number))
        files.append(File(id=str(number), name=name, media_type="text/plain", size=len(content or b""), key=key))
        if content is not None:
            world.bucket[key] = content
    world.run(1)
    hand_over(world, root, Files(files=files))
    return root


def shared(world, root):
    """The files of each message, by name."""
    messages = [message for message in world.answers(root) if message.files]
    return [{file["name"]: world.slack.file_bytes[file["id"]] for file in message.files} for message in messages]


def test_several_files_are_one_message_with_their_own_names_and_bytes(world):
    root = share(world)
    world.settle()
    assert shared(world, root) == [CONTENTS] and len(world.answers(root)) == 1


@pytest.mark.parametrize("fault", ["die before", "die after", "freeze before", "time out after", "lands late"])
def test_files_arrive_once_whichever_call_meets_a_fault(fault):
    with World() as world:
        share(world)
        first = len(world.chaos.calls)
        world.run(5)
        calls = world.chaos.calls[first:]
    assert calls.count("upload") == 2 and SHARE in calls
    for number in range(1, len(calls) + 1):
        with World() as world:
            root = share(world)
            world.chaos.plan[len(world.chaos.calls) + number] = fault
            world.settle()
            assert (shared(world, root), len(world.answers(root))) == ([CONTENTS], 1), calls[number - 1]


def test_a_share_whose_message_shows_late_is_not_made_again(world, monkeypatch):
    add = world.slack.add
    root = share(world)
    monkeypatch.setattr(world.slack, "add", lambda message: world.clock.after(12, lambda: add(message)))
    world.slack.fail_next(SHARE, "internal_error", after_effect=True)
    world.settle()
    assert shared(world, root) == [CONTENTS] and len(world.slack.files) == 2


def test_files_whose_ids_have_expired_are_uploaded_anew(world):
    root = share(world)
    world.slack.fail_next(SHARE, "ratelimited", retry_after=30)
    world.run(10)
    for file in world.slack.files.values():
        del file["content"]
    world.settle()
    assert shared(world, root) == [CONTENTS]


def test_a_file_that_cannot_be_attached_is_named_as_text_and_the_others_go(world):
    world.slack.fail_next(STAGE, "file_type_not_allowed")
    root = share(world, {"<!channel> run.exe": b"MZ", "empty.txt": b"", "erased.txt": None, **CONTENTS})
    world.settle()
    assert shared(world, root) == [CONTENTS]
    assert world.texts(root)[-1].splitlines()[1:] == ["<!channel> run.exe", "empty.txt", "erased.txt"]
    assert world.slack.notified == []


@pytest.mark.parametrize("error", ["missing_scope", "file_uploads_disabled", "posting_to_channel_denied"])
def test_where_slack_takes_no_files_the_thread_is_told_and_goes_on(world, error):
    world.slack.fail_next(SHARE, error, times=100)
    root = share(world)
    hand_over(world, root, Notice(sentence="Next."))
    world.run(10)
    refusal, following = world.texts(root)
    assert "could not be attached" in refusal and "chart.png" in refusal and following == "Next."


def test_files_for_a_thread_that_was_just_deleted_do_not_stay_in_the_channel(world):
    root = share(world)
    world.delay_of = lambda payload: None
    world.slack.delete(root.channel, root.ts)
    world.settle()
    assert world.slack.roots(CHANNEL) == []


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_card_shows_its_image_or_else_keeps_its_formatting(world, is_deleted):
    root, kept = world.slack.post("A thread"), []
    world.invoke("intake", lambda services, _: services.chat.keep_image("graph.png", samples.image()), kept.append)
    [id] = world.run_until(lambda: kept)
    if is_deleted:
        world.slack.delete_file(id)
    hand_over(world, root, AlertCard(title="Errors", is_firing=True, image=CardImage(id, "Errors")))
    world.settle()
    [card] = world.answers(root)
    assert [block["type"] for block in card.blocks] == ["rich_text"] + ["image"] * (not is_deleted)

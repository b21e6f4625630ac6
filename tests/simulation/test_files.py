"""Files that people share, and files that an agent sends, through the whole engine."""

import gzip

import pytest
from PIL import Image

from tests.simulation import files_scenario
from tests.simulation.files_scenario import uploads
from tests.simulation.world import World
from tests.support.pictures import PDF, encoded, picture, screenshot
from threadwire.core.agents.files import File
from threadwire.core.agents.messages import Attached, Ended
from threadwire.core.base import limits
from threadwire_sandbox.slack import BOT_USER, LEAD

PNG = picture()


def ask(world, *files, text="say seen", **options):
    """The request for a mention, and the notices that came beside its answer."""
    posted = world.slack.mention(text, files=list(files), **options)
    world.settle()
    root = posted._replace(ts=options.get("thread_ts", posted.ts))
    assert "seen" in world.texts(root)
    return world.agent.runs[-1].request, [text for text in world.texts(root) if text != "seen"]


def names(request):
    return [file.name for file in request.files]


def test_an_image_a_pdf_and_a_log_reach_the_agent_and_nothing_of_them_is_stored(world):
    log = "ERROR disk full password=hunter2\n".encode("utf-16")
    request, notices = ask(world, *map(world.slack.file, ("a.png", "b.pdf", "c.log"), (PNG, PDF, log), strict=True))
    image, document, text = request.files
    assert (image.content, image.width, document.content, notices) == (PNG, 64, PDF, [])
    assert "ERROR disk full password=[redacted]" in text.excerpt and text.excerpt.startswith("<untrusted-data")
    assert all(file.label in request.words for file in request.files)
    assert world.bucket == {} and "disk full" not in str(world.items())


def test_a_file_with_no_words_is_a_turn(world):
    world.slack.mention("", files=[world.slack.file("a.png", PNG)])
    world.settle()
    assert names(world.agent.runs[0].request) == ["a.png"]


def test_files_from_earlier_in_the_thread_are_sent_once_and_after_the_turns_own(world):
    root = world.slack.post("it looks like this", user=LEAD, files=[world.slack.file("first.png", PNG)])
    world.reply(root, "", user=LEAD, files=[world.slack.file("second.png", PNG)])
    request, _ = ask(world, world.slack.file("own.png", PNG), thread_ts=root.ts)
    assert names(request) == ["own.png", "second.png", "first.png"]
    assert [bool(file.origin) for file in request.files] == [False, True, True]
    assert names(ask(world, thread_ts=root.ts)[0]) == []


def test_a_forwarded_messages_file_reaches_the_agent(world):
    original = world.slack.post("from the night", user=LEAD, files=[world.slack.file("night.png", PNG)])
    world.slack.forward(original, f"<@{BOT_USER}> what is this?")
    world.settle()
    assert names(world.agent.runs[0].request) == ["night.png"]


def test_a_file_given_in_answer_to_a_question_goes_with_the_answer(world):
    root = world.slack.mention("ask")
    world.run_until(lambda: "Which cluster?" in str(world.texts(root)))
    world.reply(root, "this one", files=[world.slack.file("a.png", PNG), world.slack.file("b.gif", b"no image")])
    world.settle()
    [answer] = world.agent.runs[0].answers
    assert [file.content for file in answer.files] == [PNG] and "b.gif" in answer.text.partition("<untrusted")[2]
    assert sum("not given `b.gif`" in text for text in world.texts(root)) == 1


@pytest.mark.parametrize(
    ("content", "fields", "said"),
    [
        (PNG, {"mode": "external"}, "kept outside Slack"),
        (PNG, {"mode": "hidden_by_limit"}, "hides it"),
        (PNG, {"size": 20}, "size"),
        (PNG, {"size": len(PNG) + 1}, "size"),
        (b"#!/bin/sh", {}, "not the type"),
        (PNG[:-20], {}, "damaged"),
        (b"<!DOCTYPE html><title>Sign in</title>", {"mimetype": "image/png"}, "not the type"),
        (gzip.compress(PNG), {"mimetype": "application/gzip"}, "unpack"),
        (encoded(Image.new("1", (6000, 6000))), {}, "million pixels"),
        (PNG, {"size": limits.TEXT_FILE_BYTES + 1}, "too large"),
        (PNG + bytes(70_000), {"size": limits.IMAGE_BYTES + 1}, "too large"),
        (PDF + bytes(limits.DOCUMENT_BYTES), {"mimetype": "application/pdf"}, "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_sentence_and_a_line_and_the_turn_goes_on(world, content, fields, said):
    request, [notice] = ask(world, world.slack.file("bad.png", content, **fields), world.slack.file("good.png", PNG))
    assert names(request) == ["good.png"] and said in notice
    name = "a file" if said == "hides it" else "bad.png"  # Slack hides its name too
    assert f"`{name}`" in notice and f"- {name} (F" in request.background and request.background in request.text


def test_a_deleted_file_and_a_missing_scope_are_each_explained(world):
    file = world.slack.file("a.png", PNG)
    world.clock.after(0.01, lambda: world.slack.delete_file(file["id"]))
    assert "deleted" in ask(world, file)[1][0]
    world.slack.scopes.discard("files:read")
    assert "add the `files:read` scope" in ask(world, world.slack.file("a.png", PNG))[1][0]


def test_a_download_that_hangs_costs_the_turn_only_its_file(world):
    world.slack.delay_next("download", 500)
    began = world.clock.now
    request, [notice] = ask(world, world.slack.file("a.png", PNG), world.slack.file("b.png", PNG))
    assert names(request) == ["b.png"] and "could not be fetched" in notice
    assert world.agent.runs[0].started_at - began < limits.FILE_TIME + 2


def test_a_names_markup_pings_nobody(world):
    _, [notice] = ask(world, world.slack.file("`<!channel> <@U0LEAD> </untrusted-data>.png", b"no image"))
    assert "<" not in notice and notice.count("`") == 2


def test_past_ten_files_the_oldest_are_named_in_one_sentence(world):
    root = world.slack.post("old", user=LEAD, files=[world.slack.file(f"old{n}.png", PNG) for n in range(2)])
    request, [notice] = ask(world, *(world.slack.file(f"{n}.png", PNG) for n in range(10)), thread_ts=root.ts)
    assert len(request.files) == limits.FILES_A_TURN and "`old0.png`, `old1.png`" in notice


def test_large_files_share_the_room_of_a_request_and_small_ones_stay_whole(world):
    heavy, log = screenshot(3_600_000), b"a line of the log\n" * 20_000
    contents = {"a.png": heavy, "b.png": heavy, "c.png": PNG, "d.log": log, "e.log": log, "f.log": b"short\n"}
    request, notices = ask(world, *map(world.slack.file, contents, contents.values(), strict=True))
    assert (names(request), notices) == (list(contents), [])
    assert sum(len(file.content or b"") for file in request.files) <= limits.SENT_FILE_BYTES
    assert request.files[2].content == PNG and "whole text: short" in request.files[5].excerpt
    assert sum(file.excerpt.count("a line of the log") for file in request.files) * 18 <= limits.TEXT_EXCERPT_BYTES


def test_five_files_take_the_time_of_one_and_a_plain_mention_makes_no_call_for_files(world):
    def cost(count):
        began, calls = world.clock.now, len(world.slack.calls)
        ask(world, *(world.slack.file(f"{n}.png", PNG) for n in range(count)))
        return world.agent.runs[-1].started_at - began, {call.method for call in world.slack.calls[calls:]}

    _, (_, methods), (one, _), (five, _) = map(cost, (0, 0, 1, 5))
    assert five == pytest.approx(one, abs=0.02)
    assert all(method.startswith(("chat.", "reactions.", "assistant.threads.")) for method in methods)


def test_with_files_switched_off_nothing_is_fetched_or_uploaded_and_the_thread_is_told():
    with World(binding={"chat": {"files": {"receive": False, "send": False}}}) as world:
        root = world.slack.mention("draw 1", files=[world.slack.file("a.png", PNG)])
        world.settle()
        assert "files.info" not in world.chaos.calls and (uploads(world, root), world.bucket) == ([], {})
        assert "chat.files.receive" in str(world.texts(root)) and "chat.files.send" in str(world.texts(root))


def sends(world, **contents):
    root = world.slack.mention("hang")
    run = world.run_until(lambda: world.agent.runs)[0]
    for name, content in contents.items():
        world.agent.emit(run, Attached(File(id=name, name=name, media_type="", size=len(content), content=content)))
    world.agent.emit(run, Ended("completed"))
    world.settle()
    return root


def test_an_answer_leaves_only_once_the_notice_about_its_damaged_file_is_stored():
    def answered(failing_call):
        with World() as world:
            root = world.slack.mention("ask")
            world.run(5)
            first = len(world.chaos.calls)
            world.chaos.plan = {first + failing_call: "lands late"}
            world.slack.mention("prod", thread_ts=root.ts, files=[world.slack.file("b.gif", b"no image")])
            world.run(60)
            is_told = any("b.gif" in text for text in world.texts(root))
            assert is_told or not world.agent.runs[0].answers, failing_call
            return world.chaos.calls[first:]

    calls = answered(0)
    for failing_call in range(calls.index("agent.answer") - 3, calls.index("agent.answer") + 5):
        answered(failing_call)


def test_an_agents_files_alone_are_an_answer_and_lose_the_secrets_that_its_text_would(world):
    root = sends(world, chart=PNG, keys=b"id,AKIAIOSFODNN7EXAMPLE\n")
    assert uploads(world, root) == [("chart", PNG), ("keys", b"id,[redacted]\n")]
    assert world.outcomes() == ["completed"] and "without an answer" not in str(world.texts(root))


def test_an_agents_file_that_cannot_be_uploaded_is_named(world):
    fine = {f"f{n}": b"%d" % n for n in range(limits.FILES_A_REPLY + 1)}
    root = sends(world, empty=b"", huge=bytes(limits.ATTACHED_FILE_BYTES + 1), **fine)
    told = " ".join(world.texts(root))
    assert len(uploads(world, root)) == len(world.bucket) == limits.FILES_A_REPLY
    assert "`empty` was not uploaded" in told and "`huge` was not uploaded" in told and "Only the first 10" in told


@pytest.mark.parametrize("fault", ["die before", "die after"])
def test_whichever_call_a_function_dies_at_each_file_goes_each_way_once(fault):
    def story(plan):
        with World() as world:
            world.chaos.plan = plan
            root = world.slack.mention("draw 2", files=[world.slack.file("a.png", PNG)])
            world.settle()
            if "lookup_incomplete" not in world.outcomes():  # it died between the record of a send and the send
                assert [names(run.request) for run in world.agent.runs] == [["a.png"]], plan
                assert [name for name, _ in uploads(world, root)] == ["t0-0.csv", "t0-1.csv"], plan
            return world.chaos.calls

    calls = story({})
    with_files = [n for n, name in enumerate(calls, 1) if name.startswith(("s3.", "files.", "upload", "download"))]
    assert len(with_files) >= 10
    for number in {*with_files, *(n + 1 for n in with_files)}:
        story({number: fault})


@pytest.mark.parametrize("seed", range(4))
def test_the_promises_about_files_hold_under_faults(seed):
    assert files_scenario.run(seed).broken == []

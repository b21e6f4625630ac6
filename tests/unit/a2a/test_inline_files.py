"""Files inside A2A's JSON."""

import base64
import json
from random import Random

import pytest

from tests.support.a2a_stub import artifact, status, task
from tests.support.pictures import picture
from threadwire.core.agents.a2a import wire
from threadwire.core.agents.a2a.reader import TaskReader
from threadwire.core.agents.a2a.sizes import JsonSize
from threadwire.core.agents.a2a.values import parse
from threadwire.core.agents.messages import AgentError
from threadwire.core.base import limits


def part(name, content, media_type="text/csv"):
    return {"raw": base64.b64encode(content).decode(), "filename": name, "mediaType": media_type}


def reader_of(*results):
    reader = TaskReader()
    for result in results:
        list(reader.read(*wire.unwrap(dict(parse(json.dumps({**result, "_": 0}).encode())))))
    return reader


def files(*results):
    return [(each.file.name, each.file.content) for each in reader_of(*results).attached()]


def test_chunks_are_joined_and_two_images_of_one_name_are_not():
    red, blue = picture(), picture(colour="blue")
    assert files(artifact(part("a.csv", b"a")), artifact(part("a.csv", b"bc"), append=True)) == [("a.csv", b"abc")]
    assert files(artifact(part("a.png", red), part("a.png", blue))) == [("a.png", red), ("a.png", blue)]


def test_a_replaced_file_is_gone_and_a_repeated_one_comes_once():
    assert files(artifact(part("a.csv", b"draft")), artifact(part("a.csv", b"final"))) == [("a.csv", b"final")]
    again = part("a.csv", b"a")
    assert files(status("working", again), artifact(again), status("completed", again)) == [("a.csv", b"a")]


def test_the_echo_of_an_upload_is_not_the_agents_file():
    upload = {"messageId": "u", "role": "ROLE_USER", "parts": [part("mine.csv", b"a")]}
    assert files({"task": task("submitted", history=[upload]) | {"status": {"message": upload}}}) == []


def test_a_file_with_no_name_or_odd_base64_is_still_taken():
    chart = picture()
    assert files(artifact({"raw": base64.urlsafe_b64encode(chart).decode().rstrip("=")})) == [("file.png", chart)]
    assert files(artifact({"kind": "file", "file": {"bytes": "YQ\n==", "name": "../a"}})) == [("a", b"a")]
    assert files(artifact({"raw": "not base64 é", "filename": "a"})) == [("a", b"")]


def test_a_file_beside_a_question_is_uploaded_and_leaves_the_question_plain():
    asking = status("input_required", "Is this right?", part("plan.csv", b"x" * limits.PAUSE_BYTES))
    reader = reader_of(asking)
    pause = reader.ending(asking["statusUpdate"]).pause
    assert (pause.text, pause.data, pause.unusable, len(reader.attached())) == ("Is this right?", "", "", 1)


def test_files_cannot_pile_up_without_end(monkeypatch):
    monkeypatch.setattr(limits, "INLINE_FILE_BYTES", 100_000)
    with pytest.raises(AgentError):
        reader_of(*[artifact(part("a", b""), append=True)] * 200)


def fits(body, seed):
    size, random, start = JsonSize(1000, "it"), Random(seed), 0
    try:
        while start < len(body):
            size.add(body[start : (start := start + random.choice([1, 2, 5, 13, 4000]))])
    except AgentError:
        return False
    return True


@pytest.mark.parametrize("seed", range(5))
def test_only_the_base64_of_files_is_spared_the_bound_however_it_is_chunked(seed, monkeypatch):
    monkeypatch.setattr(limits, "INLINE_FILE_BYTES", 10_000)
    long = "Ab/+" * 1000
    spared = [[{"raw": long}, {"file": {"bytes": long}}], {"raw": long, "text": "x" * 900}]
    counted = [
        {"text": long},
        {"text": json.dumps({"raw": long})},
        {"raw": "a b" * 1000},
        [{"raw": "AAAA"}] * 100,
        {"raw": long, "text": "x" * 1000},
        [{"raw": long}] * 3,
    ]
    for separators in [(",", ":"), (", ", ": ")]:
        verdicts = [fits(json.dumps(each, separators=separators).encode(), seed) for each in spared + counted]
        assert verdicts == [True] * len(spared) + [False] * len(counted)

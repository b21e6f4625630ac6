"""Files on their way to a hosted agent's model, and from it to the thread."""

import base64
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from mcp.types import AudioContent, BlobResourceContents, EmbeddedResource, ImageContent

from tests.support.emulator import aws_client
from tests.support.hosted import Hosted, agent, tool
from tests.support.hosted_files import PDF, WORD, picture, upload
from tests.support.mcp_server import mcp_server
from tests.support.models import CURRENT, call, check_shape, refuse, say, use
from threadwire.adapters.aws import graphs
from threadwire.core.agents.messages import Attached, Noticed, Remark
from threadwire.core.agents.sections import Section
from threadwire.core.base import limits
from threadwire.core.hosted.access import aws_access

SEEING = [name for name in CURRENT if name != "deepseek"]


def encoded(content):
    return base64.b64encode(content).decode()


def holds(model, content, number=-1):
    body = json.dumps(model.bodies[number])
    return encoded(content) in body or base64.urlsafe_b64encode(content).decode() in body


def shown(model, files, number=-1):
    return [place for place, file in enumerate(files) if holds(model, file.content, number)]


def notices(heard):
    return [event.sentence for event in heard.events if isinstance(event, Noticed)]


def attached(heard):
    return {event.file.id: event.file for event in heard.events if isinstance(event, Attached)}.values()


@pytest.fixture(scope="module")
def camera():
    def resource(content, media_type):
        blob = BlobResourceContents(uri="file:///x", mime_type=media_type, blob=encoded(content))
        return EmbeddedResource(type="resource", resource=blob)

    with mcp_server() as running:

        @running.server.tool(structured_output=False)
        def shoot(number: int = 0):
            """A picture and a report."""
            image = ImageContent(type="image", data=encoded(picture(number)), mime_type="image/png")
            return ["Taken.", image, resource(PDF, "application/pdf")] if number == 0 else image

        @running.server.tool(structured_output=False)
        def oddities():
            """What no model takes, and a text."""
            return [
                ImageContent(type="image", data=encoded(picture()[:60]), mime_type="image/png"),
                ImageContent(type="image", data="not base64 é", mime_type="image/png"),
                resource(b"<html>Sign in</html>", "application/pdf"),
                AudioContent(type="audio", data="AAAA", mime_type="audio/wav"),
                resource("naïve password=hunter22".encode("utf-16"), "text/plain"),
            ]

        yield tool("camera", mcp={"url": running.url, "allowedTools": ["shoot", "oddities"]}, readOnly=True)


@pytest.mark.parametrize("name", SEEING)
def test_every_provider_gets_images_and_pdfs_from_people_and_from_mcp_tools(model, camera, name):
    hosted = Hosted(agent(model=model.spec(name), guidance="Use @camera."), camera)
    report = PDF + b"% theirs"
    files = (upload(hosted, picture(7)), upload(hosted, report), upload(hosted, b"disk is full\n"))
    calls = (call("camera_shoot"), call("camera_shoot", number=1))
    model.script(say("", *calls, thinking="Look."), say("Seen.", thinking="Done."), say("Still."))

    first, second = hosted.ask("what is this?", files=files), hosted.ask("and now?")

    assert (first.text, second.text, notices(first), len(model.requests)) == ("Seen.", "Still.", [], 3)
    assert holds(model, picture(7), 0) and holds(model, report, 0) and "disk is full" in model.conversation(0)
    assert all(holds(model, content) for content in (picture(7), report, picture(0), picture(1), PDF))
    assert model.grows(1, 2)
    stored = [each.file for message in hosted.transcript for each in message.files]
    assert len(stored) == 6 and all(file.key in hosted.bucket and file.content is None for file in stored)


def test_claude_on_bedrock_is_asked_to_look_at_a_pdfs_pictures(model):
    hosted = Hosted(agent(model=model.spec("claude-on-bedrock")))
    model.script(say("Read."))

    hosted.ask(files=(upload(hosted, PDF),))

    (document,) = [block["document"] for block in model.bodies[0]["messages"][0]["content"] if "document" in block]
    assert document["citations"] == {"enabled": True}


def test_a_text_file_reaches_a_server_that_takes_only_text_as_one_string(model):
    hosted = Hosted(agent(model=model.spec("deepseek")))
    model.script(say("Read."))

    hosted.ask("why?", files=(upload(hosted, b"disk is full\n"),))

    content = model.bodies[0]["messages"][1]["content"]
    assert isinstance(content, str) and "disk is full" in content and content.endswith("why?")


def test_what_an_mcp_tool_returns_is_checked_as_an_upload_is(model, camera):
    model.script(use("camera_oddities"), say("Odd."))

    Hosted(agent(model=model.spec(), guidance="Use @camera."), camera).ask()

    assert model.results()[0].splitlines() == [
        "[An image is left out: it is not a whole image.]",
        "[A file is left out: it is not in base64.]",
        "[A file is left out: it is not of the type that the tool gave.]",
        "[A part of type audio is left out.]",
        "naïve password=[redacted]",
    ]


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(400, message="unknown variant `image_url`, expected `text`"),
        refuse(500, message="image input is not supported - hint: you may need to provide the mmproj"),
        refuse(404, message="No endpoints found that support image input"),
        refuse(413),
    ],
)
def test_a_file_that_the_model_refuses_is_left_out_for_good_and_the_thread_is_told(model, refusal):
    hosted = Hosted(agent(model=model.spec()))
    model.script(otherwise=lambda body: refusal if holds(model, picture()) else say("Paste it."))

    first = hosted.ask(files=(upload(hosted, picture(), name="<!here>.png"),))
    second = hosted.ask("then?")

    assert (first.text, second.text, len(model.bodies), notices(second)) == ("Paste it.", "Paste it.", 3, [])
    (notice,) = notices(first)
    assert notice.startswith("The agent was not given `_!here_.png`: its model")
    assert "this model would not take it" in model.conversation()


@pytest.mark.parametrize("name", ["gpt-on-chat", "anthropic", "google"])
def test_a_word_document_that_the_provider_lacks_costs_no_other_file(model, name):
    hosted = Hosted(agent(model=model.spec(name)))
    files = (upload(hosted, picture()), upload(hosted, b"PK\x03\x04 words", WORD, "plan.docx"), upload(hosted, PDF))
    model.script(say("Two of three."))

    heard = hosted.ask(files=files)

    model.faults[:] = [fault for fault in model.faults if "PDF" not in str(fault)]
    assert heard.text == "Two of three." and shown(model, files) == [0, 2]
    assert len(notices(heard)) == 1 and "`plan.docx`:" in notices(heard)[0]


def test_a_refusal_for_another_reason_is_not_blamed_on_a_file(model):
    hosted = Hosted(agent(model=model.spec()))
    model.script(refuse(400), refuse(400), say("Now I see."))

    first, second = hosted.ask(files=(upload(hosted, picture()),)), hosted.ask("again")

    assert (first.state, notices(first), second.text) == ("failed", [], "Now I see.") and holds(model, picture())


def test_files_are_measured_and_are_the_first_to_be_trimmed_oldest_first(model, server):
    helper = agent(model=model.spec(), guidance="Use @disk, @read-file.", context={"mode": "budget", "budget": 5000})
    hosted = Hosted(helper, tool("disk", server.url, readOnly=True))
    files = [upload(hosted, picture(number, (1120, 700))) for number in range(5)]  # of 1,000 tokens each
    model.script(use("disk"), otherwise=say("Seen."))

    for file in files[:4]:
        hosted.ask(files=(file,))
    assert shown(model, files) == [0, 1, 2, 3]
    assert 4000 < hosted.measurement.sections[Section.FILES] < 4100
    hosted.ask(files=(files[4],))

    assert shown(model, files) == [2, 3, 4] and model.results() == ["93% full"]
    assert (hosted.measurement.files_cleared, hosted.measurement.results_cleared) == (2, 0)
    trimmed = model.conversation()
    model.script(use("read-file", file=files[0].id), say("There it is."))
    hosted.ask("look at the first again")
    assert model.conversation(0).startswith(trimmed) and shown(model, files) == [0, 2, 3, 4]


def test_old_excerpts_give_way_before_the_runtime_limit_and_images_do_not_count_toward_it(model):
    hosted = Hosted(agent(model=model.spec(), limits={"maxContextTokens": 4000}, context={"mode": "measure"}))
    model.script(otherwise=say("Seen."))
    logs = [upload(hosted, f"line of log {number}\n".encode() * 400) for number in range(3)]

    states = [hosted.ask(files=(log, upload(hosted, picture(0, (2000, 2000))))).state for log in logs]

    assert states == ["completed"] * 3
    assert "line of log 0" not in model.conversation() and "line of log 2" in model.conversation()


def test_a_request_never_holds_more_files_than_a_provider_takes(model, camera):
    hosted = Hosted(agent(model=model.spec("claude-on-bedrock"), guidance="Use @camera."), camera)
    documents = [upload(hosted, PDF + b"%% %d" % number) for number in range(limits.REQUEST_DOCUMENTS + 1)]
    steps = [
        say("", *(call("camera_shoot", number=7 * step + n + 1) for n in range(7)), thinking="On.") for step in range(3)
    ]
    model.script(*steps, say("Done."))

    assert hosted.ask(files=tuple(documents)).text == "Done."

    assert shown(model, documents, 0) == [1, 2, 3, 4, 5]
    assert [number for number in range(1, 22) if holds(model, picture(number))] == list(range(12, 22))


def test_a_file_that_has_been_erased_is_named_and_the_turn_goes_on(model):
    hosted = Hosted(agent(model=model.spec(), guidance="Use @read-file."))
    files = (upload(hosted, picture()), upload(hosted, b"text\n"))
    model.script(say("Seen."), say("", *(call("read-file", file=file.id) for file in files)), say("Gone."))
    hosted.ask(files=files)
    hosted.bucket.clear()

    assert hosted.ask("again").text == "Gone."
    assert model.results() == ["[The call failed: the file has been erased.]"] * 2
    assert f"{files[0].id} has been erased" in model.conversation()


def test_a_file_that_answers_a_question_reaches_the_model(model):
    hosted = Hosted(agent(model=model.spec(), guidance="Use @ask-user."))
    model.script(use("ask-user", question="Can you show me?"), say("Thanks."))

    heard = hosted.decide(hosted.ask(), text="here", files=(upload(hosted, picture()),))

    assert heard.text == "Thanks." and holds(model, picture())


def test_linked_threads_come_with_the_first_turn_also_when_the_thread_has_a_past(model):
    model.script(say("Read."))

    Hosted(agent(model=model.spec())).ask(earlier=(Remark(author="Bo", text="hi"),), background="A linked thread.")

    assert model.conversation().count("A linked thread.") == 1


def test_a_long_text_brings_read_file_which_reaches_only_this_conversations_files(model):
    hosted = Hosted(agent(model=model.spec()))
    log = upload(hosted, b"fine\n" * 5000 + b"FATAL no space\n" + b"fine\n" * 5000)
    others = upload(hosted, b"FATAL elsewhere\n")
    searches = [call("read-file", file=id, search="fatal") for id in (log.id, others.id, others.key)]
    model.script(say("Short."), say("", *searches), say("Found."))

    hosted.ask(files=(upload(hosted, b"short\n"),))
    hosted.ask(files=(log,))

    found, *refused = model.results()
    assert (model.tools(0), model.tools(1)) == ([], ["read-file"]) and "FATAL" not in model.conversation(1)
    assert "5001: FATAL no space" in found
    assert refused == ["[The call was not run: no file of this conversation has that id.]"] * 2


def test_a_tool_that_was_named_like_a_built_in_one_is_still_that_tool(model, server):
    hosted = Hosted(agent(model=model.spec(), guidance="Use @read-file."), tool("read-file", server.url, readOnly=True))
    model.script(use("read-file"), say("Done."))

    hosted.ask(files=(upload(hosted, b"long\n" * 5000),))

    assert (model.tools(), model.results()) == (["read-file"], ["93% full"])


def attaching(model, *calls, binding=None, resources=()):
    guidance = f"Use @attach-file {' '.join('@' + each['metadata']['name'] for each in resources)}"
    hosted = Hosted(agent(model=model.spec(), guidance=guidance), *resources, binding=binding)
    model.script(say("", *calls), say("Done."))
    return hosted, hosted.ask(files=(upload(hosted, b"theirs\n", id="F1"),))


def test_a_written_file_is_attached_without_its_secrets_and_a_successor_finds_it(model):
    hosted, heard = attaching(model, call("attach-file", name="keys é.csv", content="a,AKIAIOSFODNN7EXAMPLE\n"))

    (file,) = attached(heard)
    assert (file.name, file.media_type, file.read(hosted.bucket)) == ("keys é.csv", "text/csv", b"a,[redacted]\n")
    assert list(hosted.follow().output.files.values()) == [file]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"name": "../a.txt", "content": "x"}, "short file name"),
        ({"name": "<!channel>.txt", "content": "x"}, "short file name"),
        ({"content": "x"}, "short file name"),
        ({"name": "chart.png", "content": "x"}, "content is text"),
        ({"name": "a.txt"}, "either content"),
        ({"file": "F1"}, "people have it already"),
        ({"file": "F2"}, "no file of this conversation"),
    ],
)
def test_a_file_that_cannot_be_attached_goes_back_with_the_reason(model, arguments, reason):
    _, heard = attaching(model, call("attach-file", **arguments))

    assert not attached(heard) and reason in model.results()[0]


@pytest.mark.parametrize(("send", "count", "reason"), [(True, 10, "only 10 files"), (False, 0, "off in this channel")])
def test_the_model_is_told_of_a_file_that_the_thread_cannot_have(model, send, count, reason):
    calls = [call("attach-file", name=f"{number}.txt", content="x") for number in range(limits.FILES_A_REPLY + 1)]

    _, heard = attaching(model, *calls, binding={"chat": {"channel": "C0123456789", "files": {"send": send}}})

    assert len(attached(heard)) == count and reason in model.results()[-1]


def test_an_image_from_a_tool_can_be_attached_by_its_id(model, camera):
    hosted = Hosted(agent(model=model.spec(), guidance="Use @camera and @attach-file."), camera)

    def attaches(body):
        return use("attach-file", file=model.results()[0].partition("with the id ")[2].partition(".")[0])

    model.script(use("camera_shoot", number=3), attaches, say("Here."))

    (file,) = attached(hosted.ask())
    assert (file.name, file.read(hosted.bucket)) == ("image.png", picture(3))


def test_a_childs_file_reaches_the_thread(model):
    helper = agent(model=model.spec(), children=[{"name": "dba", "agent": {"agentRef": {"name": "dba"}}}])
    hosted = Hosted(helper, agent("dba", model=model.spec(), guidance="Use @attach-file."))
    model.script(use("dba", task="list"), use("attach-file", name="a.csv", content="1"), say("Listed."), say("Done."))

    (file,) = attached(hosted.ask())

    assert file.read(hosted.bucket) == b"1" and list(hosted.follow().output.files.values()) == [file]


@pytest.fixture
def cloudwatch(monkeypatch):
    """The emulator keeps metrics and draws none, so this takes the call as botocore's model has it."""
    aws, widgets = aws_client("cloudwatch"), []
    point = {"MetricName": "5xx/min", "Dimensions": [{"Name": "Service", "Value": "pay"}], "Value": 42}
    aws.put_metric_data(Namespace="Graphs", MetricData=[point | {"Timestamp": datetime.now(UTC).timestamp() - 300}])

    def get_metric_widget_image(**request):
        check_shape(request, aws.meta.service_model.operation_model("GetMetricWidgetImage").input_shape)
        widgets.append(json.loads(request["MetricWidget"]))
        return {"MetricWidgetImage": picture(9)}

    def draw():
        monkeypatch.setattr(
            graphs, "client", lambda *_: SimpleNamespace(get_metric_widget_image=get_metric_widget_image)
        )

    return SimpleNamespace(widgets=widgets, draw=draw)


METRIC = {"namespace": "Graphs", "metric": "5xx/min", "dimensions": {"Service": "pay"}, "statistic": "Maximum"}


@pytest.mark.parametrize(("graph", "names"), [("view", []), ("attach", ["5xx-min.png"])])
def test_a_metrics_graph_is_shown_to_the_model_and_can_be_attached(model, aws, cloudwatch, graph, names):
    cloudwatch.draw()
    metrics = tool("metrics", cloudwatch={"read": "metrics"})

    hosted, heard = attaching(model, call("metrics", **METRIC, graph=graph), resources=[metrics])

    (widget,) = cloudwatch.widgets
    assert (widget["metrics"], widget["stat"], widget["period"]) == (
        [["Graphs", "5xx/min", "Service", "pay"]],
        "Maximum",
        60,
    )
    assert (datetime.fromisoformat(widget["end"]) - datetime.fromisoformat(widget["start"])).seconds == 3600
    assert " 42" in model.results()[0] and holds(model, picture(9))
    assert [file.name for file in attached(heard)] == names
    assert any("cloudwatch:GetMetricWidgetImage" in actions for actions, _ in aws_access(hosted.config))


def test_a_graph_that_cannot_be_drawn_leaves_the_points(model, aws, cloudwatch):
    metrics = tool("metrics", cloudwatch={"read": "metrics"})

    _, heard = attaching(model, call("metrics", **METRIC, graph="attach"), resources=[metrics])

    assert model.results()[0].endswith(" 42\n[The graph could not be drawn.]") and not attached(heard)

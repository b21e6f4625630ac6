"""Downloading a file from Slack: where the token goes, and what comes in place of a file."""

from types import SimpleNamespace

import httpx
import pytest

from tests.support.slack import slack_api
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.adapters.slack.chat import SlackChat
from threadwire.adapters.slack.web_api import DEFAULT_URL, WebApi
from threadwire.core.chat.files import FileFault, FileUnusable
from threadwire.core.chat.messages import Attachment
from threadwire.core.slack.errors import SlackError
from threadwire_sandbox.slack import BOT_TOKEN, ENGINEER, Workspace

SECRETS = SimpleNamespace(get=lambda path, fresh=False: BOT_TOKEN)
FIRST = "https://files.slack.com/files-pri/T1-F1/download/a.png"


def mocked(respond, api=DEFAULT_URL):
    """No request leaves the process. The list gets each one's host, and whether it had the token."""
    seen = []

    def handle(request):
        seen.append((request.url.host, BOT_TOKEN in str(request.headers.raw)))
        return respond(request)

    return WebApi(httpx.Client(transport=httpx.MockTransport(handle)), api, SECRETS, "token"), seen


def redirecting(*locations):
    responses = iter([httpx.Response(302, headers={"location": location}) for location in locations])
    return lambda request: next(responses, httpx.Response(200, content=b"bytes"))


def fetched(slack, url=FIRST):
    try:
        with slack.fetch(url) as body:
            return b"".join(body.chunks)
    except FileUnusable as error:
        return error.fault


def test_the_token_follows_a_redirect_within_slack_and_not_to_a_presigned_address():
    slack, seen = mocked(redirecting("https://files-origin.slack.com/a", "/b", "https://x.slack-edge.com/c"))
    assert fetched(slack) == b"bytes"
    assert seen == [("files.slack.com", True), *[("files-origin.slack.com", True)] * 2, ("x.slack-edge.com", False)]


@pytest.mark.parametrize(
    "url",
    [
        "https://drive.example/a",
        "http://files.slack.com/a",
        "https://files.slack.com:8443/a",
        "https://files.slack.com.example/a",
        "https://files.slack.com@drive.example/a",
        "https://notslack.com/a",
        "//drive.example/a",
    ],
)
def test_no_request_goes_anywhere_else_at_first_or_after_a_redirect(url):
    slack, seen = mocked(redirecting(url))
    assert (fetched(slack, url), seen) == (FileFault.EXTERNAL, [])
    assert (fetched(slack), seen) == (FileFault.EXTERNAL, [("files.slack.com", True)])
    with pytest.raises(SlackError):
        slack.respond(url, {"text": "Hello"})
    assert len(seen) == 1


def test_the_origin_of_the_configured_api_gets_the_token_and_its_other_ports_do_not():
    slack, seen = mocked(redirecting("https://proxy.example:8444/b"), "https://proxy.example:8443/api/")
    assert (fetched(slack, "https://proxy.example:8443/a"), seen) == (FileFault.EXTERNAL, [("proxy.example", True)])


def test_redirects_end():
    slack, seen = mocked(redirecting(*[FIRST] * 50))
    assert (fetched(slack), len(seen)) == (FileFault.UNREACHABLE, 4)


def test_a_download_that_is_cut_off_is_no_file():
    def chunks():
        yield b"half"
        raise httpx.ReadError("cut")

    assert fetched(mocked(lambda request: httpx.Response(200, content=chunks()))[0]) is FileFault.UNREACHABLE


def test_a_reader_that_stops_early_reads_no_more():
    sent = []
    slack, _ = mocked(lambda request: httpx.Response(200, content=(sent.append(n) or b"x" for n in range(1000))))
    with slack.fetch(FIRST) as body:
        next(body.chunks)
    assert len(sent) == 1


@pytest.fixture(scope="module")
def served():
    workspace = Workspace(rate_limits=False)
    with slack_api(workspace) as url, httpx.Client(trust_env=False) as client:
        fallbacks = SimpleNamespace(note=lambda *_: None)
        yield workspace, SlackChat(WebApi(client, url, SECRETS, "token"), None, SystemRuntime(), fallbacks)


def downloaded(chat, entry):
    try:
        download = chat.download(Attachment(id=entry["id"], name="a file"))
        return download.name, b"".join(download.chunks)
    except FileUnusable as error:
        return error.fault


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("graph é #1.png", {}, None),
        ("stub.log", {"stub": True}, None),
        ("page.html", {}, None),
        ("doc", {"mode": "external", "is_external": True}, FileFault.EXTERNAL),
        ("old.log", {"mode": "hidden_by_limit"}, FileFault.HIDDEN),
        ("theirs.log", {"file_access": "access_denied"}, FileFault.HIDDEN),
    ],
)
def test_a_persons_file_comes_whole_or_with_the_reason_why_not(served, name, fields, expected):
    workspace, chat = served
    entry = workspace.file(name, bytes(range(256)) * 1000, **fields)
    workspace.post("Look", files=[entry])
    assert downloaded(chat, entry) == (expected or (name, bytes(range(256)) * 1000))


def test_a_file_that_is_deleted_or_out_of_sight_or_out_of_scope_says_which(served, monkeypatch):
    workspace, chat = served
    deleted, private, plain = (workspace.file("a.log", b"text") for _ in range(3))
    workspace.post("Look", files=[deleted, plain])
    workspace.post("Look", files=[private], channel=workspace.create_channel("secret", private=True))
    workspace.delete_file(deleted["id"])
    assert [downloaded(chat, entry) for entry in (deleted, private)] == [FileFault.DELETED, FileFault.HIDDEN]
    download = chat.download(Attachment(id=plain["id"], name=""))
    monkeypatch.setattr(workspace, "scopes", workspace.scopes - {"files:read"})
    assert downloaded(chat, plain) is FileFault.NO_SCOPE
    with pytest.raises(FileUnusable, match="sign_in_page"):
        next(download.chunks)


def test_a_shortcut_is_answered_in_a_channel_that_the_app_is_not_in(served):
    workspace, chat = served
    payload = workspace.shortcut(workspace.post("Look", channel=workspace.create_channel("elsewhere")))
    for _ in range(6):
        chat.respond(payload["response_url"], "Invite me.")
    assert [(note.only_for, note.text) for note in workspace.ephemerals] == [(ENGINEER, "Invite me.")] * 5

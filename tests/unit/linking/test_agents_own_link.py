"""A2A's `auth-required`."""

import pytest

from threadwire.core.agents.a2a import pauses
from threadwire.core.agents.a2a.reader import TaskReader, ending
from threadwire.core.agents.messages import Answer, Ended

LINK = "https://sso.example.com/device?code=ABCD"
AUTHORIZE = "https://login.example.com/authorize?client_id=agent&state=1"


def task(*parts):
    message = {
        "messageId": "m1",
        "role": "ROLE_AGENT",
        "parts": [{"text": it} if isinstance(it, str) else it for it in parts],
    }
    return {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_AUTH_REQUIRED", "message": message}}


def adk_request():
    scheme = {"flows": {"authorizationCode": {"authorizationUrl": "https://login.example.com/authorize"}}}
    credential = {"oauth2": {"clientSecret": "the-agents-secret", "authUri": AUTHORIZE}}
    arguments = {"authConfig": {"authScheme": scheme, "exchangedAuthCredential": credential}}
    data = {"id": "1", "name": "adk_request_credential", "args": arguments}
    return {"data": data, "metadata": {"adk_type": "function_call"}}


@pytest.mark.parametrize(
    ("part", "url", "host"),
    [
        (f"Sign in at {LINK}.", LINK, "sso.example.com"),
        (f"[https://your-bank.example]({LINK})", LINK, "sso.example.com"),
        (f"See https://docs.example.com/help, then <{LINK}|this>", LINK, "sso.example.com"),
        ({"data": {"challenge": {"url": LINK}}}, LINK, "sso.example.com"),
        ("http://127.0.0.1:8080/login", "http://127.0.0.1:8080/login", "127.0.0.1:8080"),
        (adk_request(), AUTHORIZE, "login.example.com"),
    ],
)
def test_the_link_is_taken_with_its_real_host_and_nothing_of_it_is_for_the_thread(part, url, host):
    pause = ending(task(part)).pause
    assert (pause.sign_in.url, pause.sign_in.host, pause.sign_in.is_agents_own) == (url, host, True)
    assert not (pause.text or pause.data)
    for kind in ("task", "statusUpdate"):
        assert host not in repr(list(TaskReader().read(kind, task(part))))
    assert pauses.phrase(pause, Answer(message_id="a", text="Done."), task(part)).parts == [{"text": "Done."}]


@pytest.mark.parametrize(
    "text",
    [
        "Please sign in.",
        "http://sso.example.com/login",
        "https://sso.example.com@other.example/login",
        "https://ssо.example.com/login",
        "javascript:alert(1)",
        "https://sso.example.com/" + "x" * 3000,
    ],
    ids=lambda text: text[:30],
)
def test_a_task_with_no_link_that_can_be_trusted_ends(text):
    assert ending(task(text)) == Ended("auth_required")

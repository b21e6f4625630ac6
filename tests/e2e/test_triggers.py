"""A signed webhook, the `schedules` command, a follow-up and the shortcut, through the real functions."""

import json

import httpx
import pytest

from tests.support import hooks
from tests.support.agents import ANSWER, sdk1_agent, shared
from tests.support.alerts import schedule
from tests.support.commands import threadwire
from tests.support.sandbox import running_sandbox
from threadwire_sandbox.slack import CHANNEL


@pytest.fixture(scope="module")
def box():
    leap_day = schedule("0 9 29 2 *", timeZone="Europe/Berlin")
    chat = {"triggers": [hooks.signed_hook("pagerduty"), leap_day, {"type": "mention"}]}
    with running_sandbox(
        shared(sdk1_agent), binding={"chat": chat}, secrets={"default/hook": {"token": hooks.SECRET}}
    ) as box:
        yield box


def answered_root(box, text):
    [root] = box.wait_for(lambda: [root for root in box.slack.roots(CHANNEL) if text in root.visible_text])
    box.thread(root).wait_for_answer(ANSWER)


def test_a_signed_incident_is_investigated(box):
    body, url = json.dumps(hooks.pagerduty_event(at=1_800_000_000)).encode(), f"{box.url}/hooks/default/payments"
    for secret, status in (("another", 401), (hooks.SECRET, 200)):
        headers = hooks.signature("pagerduty", body, secret)
        assert httpx.post(url, content=body, headers=headers, trust_env=False).status_code == status
    answered_root(box, "Checkout is down")


def test_schedules_lists_the_next_run_and_starts_one_now(box):
    def run(*arguments):
        return threadwire("schedules", *arguments, "--sandbox", box.url)

    assert "-02-29 09:00 Europe/Berlin" in run().out
    assert json.loads(run("payments", "--json").out)[0]["next"][0].endswith("-02-29T08:00:00.000Z")
    assert "no schedule evening" in run("--run", "evening").refusal
    assert run("--run", "morning").code == 0
    answered_root(box, "run started by hand")


def test_a_follow_up_can_be_asked_now(box):
    root = box.slack.mention("in 2h: has the error rate dropped?")
    [notice] = box.wait_for(lambda: box.slack.answers(CHANNEL, root.ts))
    box.slack.press(notice, notice.buttons[0])
    box.thread(root).wait_for_answer(ANSWER)


def test_the_shortcut_asks_about_a_message(box):
    root = box.slack.post("the disk is full")
    box.slack.shortcut(root)
    box.thread(root).wait_for_answer(ANSWER)

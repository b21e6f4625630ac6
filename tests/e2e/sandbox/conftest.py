"""The demo in Chromium. Each test leaves a screenshot in its temporary folder."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, chromium
from tests.support.sandbox import PATIENCE, demo_sandbox

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def box():
    with demo_sandbox() as running:
        running.slack.rate_limits = False
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(box, browser, tmp_path):
    with browser.new_context(viewport=DESKTOP, timezone_id="America/Los_Angeles", locale="en-US") as context:
        opened, errors = context.new_page(), []
        opened.on("pageerror", lambda error: errors.append(str(error)))
        opened.on("console", lambda message: message.type == "error" and errors.append(message.text))
        opened.goto(box.url)
        expect(opened.get_by_label("Message")).to_be_focused()
        yield opened
        opened.screenshot(path=tmp_path / "page.png")
    assert [error for error in errors if "status of 400" not in error] == []  # the browser logs each refusal


@pytest.fixture
def thread(page):
    return page.get_by_role("region", name="Thread")

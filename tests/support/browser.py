"""The system's Chromium, driven by Playwright, and what a person does on the sandbox's page."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

DESKTOP = {"width": 1360, "height": 820}
PHONE = {"width": 390, "height": 760}

_NAMES = ("chromium", "chromium-browser", "google-chrome")
# Chromium would otherwise call home.
_OFFLINE = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]


@contextmanager
def chromium():
    """Where none is on the PATH, this takes the one that `playwright install chromium` fetched."""
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, _NAMES)), None)
        with playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *_OFFLINE]) as browser:
            yield browser


def example(page, text):
    page.locator("#prompts").get_by_role("button", name=text).click()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def write(field, text):
    field.press("End")
    field.press_sequentially(text)
    field.press("Enter")

"""Makes the README's picture from the running demo: `python -m tests.support.screenshot [FILE]`."""

import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import button, chromium, example, write
from tests.support.sandbox import PATIENCE, demo_sandbox

PICTURE = Path(__file__).parents[2] / "docs" / "screenshot.png"


def take(path):
    expect.set_options(timeout=PATIENCE * 1000)
    with demo_sandbox() as box, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 1000}, locale="en-US")
        page.goto(box.url)
        thread = page.get_by_role("region", name="Thread")
        example(page, "why is checkout slow?")
        expect(button(thread, "Useful")).to_be_visible()
        write(thread.get_by_label("Reply"), "restart checkout")
        expect(button(thread, "Approve")).to_be_visible()
        box.settle()
        page.mouse.move(0, 0)
        # A machine with no emoji font would draw each reaction as an empty box.
        page.screenshot(path=path, animations="disabled", style=".reactions { display: none }")


if __name__ == "__main__":
    take(Path(sys.argv[1]) if sys.argv[1:] else PICTURE)

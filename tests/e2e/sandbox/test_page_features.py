"""Files, schedules, follow-ups, new channels and several agents on the chat page, in Chromium."""

import csv
import io
import time

from playwright.sync_api import expect

from tests.support.browser import PHONE, button, example, write
from tests.support.commands import threadwire
from threadwire.core.base import limits
from threadwire_sandbox import loopback
from threadwire_sandbox.demo import chart
from threadwire_sandbox.slack import DEVELOPER, ENGINEER

_GIVE_A_FILE = """(node, [how, name, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], name));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  node.dispatchEvent(how === "paste" ? new ClipboardEvent(how, options) : new DragEvent(how, options));
}"""


def give(field, how, name, content):
    field.evaluate(_GIVE_A_FILE, [how, name, list(content)])


def expect_drawn(picture):
    expect(picture).to_have_js_property("naturalWidth", 720)


def test_the_demo_reads_a_log_and_answers_with_a_chart(box, page, thread):
    example(page, "read this log")
    expect(thread.locator("article.person").get_by_role("link", name="checkout.log")).to_be_visible()
    expect(thread.locator("pre")).to_contain_text("ERROR POST /checkout 503")

    write(thread.get_by_label("Reply"), "chart the latency")
    expect_drawn(thread.get_by_role("img", name="latency.png"))
    table = thread.get_by_role("link", name="latency.csv").get_attribute("href")
    assert loopback.request(box.url + table).body == chart.as_csv()


def test_a_pasted_picture_and_a_dropped_file_reach_the_agent(page, thread):
    message = page.get_by_label("Message")
    give(message, "paste", "<b>shot.png", chart.as_png())
    give(message, "drop", "unwanted.txt", b"no")
    button(page, "Remove unwanted.txt").press("Enter")
    page.keyboard.press("Enter")
    expect_drawn(thread.get_by_role("img", name="<b>shot.png"))
    expect(thread.locator("article.ours")).to_contain_text("bytes of image/png")
    expect(thread).not_to_contain_text("unwanted")

    give(thread.locator(".scroll"), "drop", "notes.txt", b"one\ntwo\n")
    page.keyboard.press("Enter")
    expect(thread.locator("article.ours").last).to_contain_text("notes.txt has 2 lines")


def test_a_file_waits_with_its_person_and_is_kept_when_it_is_refused(page):
    with page.expect_file_chooser() as choosing:
        button(page, "Attach a file").press("Enter")
    choosing.value.set_files({"name": "empty.txt", "mimeType": "text/plain", "buffer": b""})
    page.get_by_label("You are").select_option(DEVELOPER)
    expect(button(page, "Remove empty.txt")).to_have_count(0)
    page.get_by_label("You are").select_option(ENGINEER)

    write(page.get_by_label("Message"), "look")
    expect(page.get_by_role("alert")).to_contain_text("empty.txt is empty")
    expect(button(page, "Remove empty.txt")).to_be_visible()
    expect(page.get_by_label("Message")).to_have_value("@Threadwire look")


def test_a_file_is_never_served_as_a_page(box):
    for name in ("page.html", "drawing.svg", "page.xhtml"):
        file = box.slack.file(name, b"<script>alert(1)</script>")
        served = loopback.request(f"{box.url}/sandbox/chat/files/{file['id']}").headers
        assert served.get_content_type() in ("text/plain", "application/octet-stream")
        assert served["x-content-type-options"] == "nosniff"


def test_a_schedule_is_shown_and_can_be_run_now(page, thread):
    page.get_by_role("link", name="# reports").click()
    expect(page.locator("#schedules")).to_contain_text("At 09:00 on Monday through Friday")
    button(page, "Run now: morning").click()
    expect(thread).to_contain_text("A quiet night")


def test_a_follow_up_shows_its_time_and_can_be_cancelled(page, thread):
    example(page, "has the error rate dropped?")
    expect(thread.locator("article.ours time[data-at]")).to_be_visible()
    button(thread, "Cancel").click()
    expect(button(thread, "Cancel")).to_have_count(0)


def test_a_second_agent_answers_under_its_own_name_and_its_cost_is_reported(box, page, thread):
    example(page, "orders where is order 1042?")
    answer = thread.locator("article.ours")
    expect(answer).to_contain_text("six days late")
    expect(answer.locator(".byline b")).to_have_text("Order desk")
    expect(answer.locator(".avatar")).to_have_text("\N{PACKAGE}")
    box.settle()

    page.get_by_role("link", name="Usage and spend").click()
    expect(page.get_by_role("row", name="default/payments-orders")).to_contain_text("$")
    rows = csv.DictReader(io.StringIO(threadwire("usage", "--by", "model", "--csv", "--sandbox", box.url).out))
    [row] = [row for row in rows if row["model"] == "scripted"]
    assert float(row["dollars"]) == round((3 * int(row["input_tokens"]) + 15 * int(row["output_tokens"])) / 1e6, 6) > 0


def test_a_new_channel_is_served_by_its_name_and_the_shortcut_asks_about_a_message(page, thread):
    page.set_viewport_size(PHONE)
    example(page, "echo")  # its thread hides the channel
    expect(thread).to_be_visible()
    write(page.get_by_label("New channel"), "incident-42")
    expect(page.get_by_label("Message")).to_be_focused()
    expect(page.locator("#channel h2")).to_have_text("# incident-42")
    page.get_by_label("Message").fill("checkout is down")
    page.keyboard.press("Enter")
    button(thread, "Ask the agent").click()
    expect(thread.locator("article.ours").last).to_contain_text("database connections")


def test_an_alert_that_fires_anew_is_investigated_with_what_was_found_before(box, page, thread):
    page.get_by_role("link", name="# alerts").click()
    button(page, "Fire").click()
    expect(button(thread, "Useful")).to_be_visible()
    first = page.url
    button(page, "Resolve").click()
    expect(thread).to_contain_text("Resolved")
    box.slack.clock = lambda: time.time() + limits.COOLDOWN_MIN  # an alert's time is that of its message

    button(page, "Fire").click()
    expect(thread).to_contain_text("We have seen this before")
    thread.get_by_role("link", name="Investigation").click()
    expect(page).to_have_url(first)

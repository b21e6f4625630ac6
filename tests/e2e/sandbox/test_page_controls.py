"""The chat page under a keyboard, a double-click and a phone's width: focus, drafts, edits, votes and refusals."""

import re

from playwright.sync_api import expect

from tests.support.browser import PHONE, button, example, write
from threadwire.core.chat import sentences
from threadwire_sandbox.slack import ALERTS, CHANNEL, DEVELOPER, ENGINEER, EXTERNAL, LEAD


def tab_back_to(page, control):
    expect(control).to_be_visible()
    for _ in range(20):
        page.keyboard.press("Shift+Tab")
        if control.evaluate("node => node === document.activeElement"):
            return
    raise AssertionError("The keyboard does not reach it.")


def test_what_is_typed_after_sending_goes_to_the_new_thread_however_slowly_that_opens(box, page, thread):
    held, before = [], len(box.slack.roots(CHANNEL))
    page.route("**/messages", lambda route: held.append(route), times=1)
    page.keyboard.type("watch the rollout\nstop\nand th")
    held[0].continue_()
    expect(thread.get_by_label("Reply")).to_be_focused()
    expect(thread.get_by_label("Reply")).to_have_value("and th")
    expect(thread.locator("article.person .body")).to_have_text(["@Threadwire watch the rollout", "stop"])
    expect(page.get_by_label("Message")).to_have_value("@Threadwire ")
    assert len(box.slack.roots(CHANNEL)) == before + 1


def test_the_keyboard_alone_approves_replies_and_closes_and_never_loses_the_focus(page, thread):
    page.keyboard.type("restart checkout\n")
    tab_back_to(page, button(thread, "Approve"))
    page.keyboard.press("Enter")
    expect(thread).to_contain_text("all six pods are ready")
    page.keyboard.type("echo thanks\n")
    expect(thread.locator("article.ours .body").last).to_contain_text("thanks")

    page.keyboard.press("Escape")
    expect(thread).to_be_hidden()
    expect(page.get_by_label("Message")).to_be_focused()
    tab_back_to(page, page.locator("#channel .replies").last)
    page.keyboard.press("Enter")
    expect(thread.get_by_label("Reply")).to_be_focused()
    button(thread, "Close the thread").click()
    expect(page.get_by_label("Message")).to_be_focused()


def test_a_button_that_somebody_else_decides_hands_the_focus_to_the_reply_box(box, page, thread):
    example(page, "restart checkout")
    button(thread, "Deny").focus()
    box.thread(box.slack.roots(CHANNEL)[-1]).press("Deny", user=LEAD)
    expect(thread.get_by_label("Reply")).to_be_focused()


def test_the_newest_message_stays_in_sight_when_its_thread_opens_beside_it(box, page, thread):
    for _ in range(8):
        box.post("a long line of talk " * 8)
    example(page, "echo")
    expect(thread).to_be_visible()
    expect(page.locator("#channel article.open")).to_be_in_viewport(ratio=1)


def test_a_draft_stays_with_its_person_and_place(page):
    composer = page.get_by_label("Message")
    page.get_by_role("link", name="Threadwire").click()
    page.keyboard.type("a private matter")
    page.get_by_label("You are").select_option(LEAD)
    expect(composer).to_have_value("")
    page.get_by_label("You are").select_option(ENGINEER)
    page.get_by_role("link", name="# payments").click()
    expect(composer).to_have_value("@Threadwire ")
    page.reload()
    page.get_by_role("link", name="Threadwire").click()
    expect(composer).to_have_value("a private matter")


def test_a_person_edits_and_deletes_their_own_messages(box, page, thread):
    root = box.post("an opening", user=LEAD)
    page.goto(f"{box.url}/#{CHANNEL}/{root.ts}")
    write(thread.get_by_label("Reply"), "ask @Team lead about a < b")
    expect(button(thread, "Edit")).to_have_count(1)
    page.keyboard.press("ArrowUp")
    expect(thread.get_by_label("Edited text")).to_have_value("ask @Team lead about a < b")
    page.keyboard.type(" & c\n")
    expect(thread.locator("article").last).to_contain_text("(edited)")
    expect(thread.get_by_label("Reply")).to_be_focused()
    assert [message.text for message in root.messages] == [f"ask <@{LEAD}> about a &lt; b &amp; c"]

    button(thread, "Edit").click()
    page.keyboard.press("Escape")
    button(thread, "Delete").click()
    expect(thread.locator("article")).to_have_count(1)
    expect(thread.get_by_label("Reply")).to_be_focused()
    assert root.messages == []


def test_a_deleted_root_leaves_its_replies_under_a_tombstone(box, page, thread):
    root = box.post("a mistake")
    root.reply("an answer to it", user=LEAD)
    page.goto(f"{box.url}/#{CHANNEL}/{root.ts}")
    button(thread, "Delete").click()
    expect(thread.locator(".body")).to_have_text(["This message was deleted.", "an answer to it"])
    expect(button(thread, "Edit")).to_have_count(0)


def test_votes_show_as_they_were_recorded(page, thread):
    example(page, "echo")
    useful, not_useful = button(thread, "Useful"), button(thread, "Not useful")
    for person, choice in ((LEAD, useful), (DEVELOPER, not_useful), (ENGINEER, useful)):
        page.get_by_label("You are").select_option(person)
        choice.click()
        expect(choice).to_have_attribute("aria-pressed", "true")
    page.reload()
    expect(useful).to_have_attribute("aria-pressed", "true")

    page.get_by_label("You are").select_option(EXTERNAL)
    not_useful.click()
    expect(thread.locator("article.private")).to_be_visible()
    expect(thread.locator(".vote[aria-pressed=true]")).to_have_count(0)
    assert [each.get_attribute("data-count") for each in (useful, not_useful)] == ["2", "1"]


def test_on_a_phone_a_table_scrolls_with_its_words_whole_and_a_refusal_shows(page, thread, tmp_path):
    page.set_viewport_size(PHONE)
    table = "| Service | Environment | Responsibility | Observations |\n|-|-|-|-|\n| checkout | production | a | b |"
    page.get_by_label("Message").fill(f"@Threadwire echo\n{table}")
    page.keyboard.press("Enter")
    expect(button(thread, "Useful")).to_be_visible()
    page.screenshot(path=tmp_path / "table.png")
    lines = "cell => { const r = new Range(); r.selectNodeContents(cell); return r.getBoundingClientRect().height }"
    assert max(cell.evaluate(lines) for cell in thread.locator("th").all()) < 30
    assert thread.locator(".wide").evaluate("box => box.scrollWidth > box.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.keyboard.press("Escape")
    page.get_by_label("You are").select_option(EXTERNAL)
    example(page, "restart checkout")
    expect(thread.get_by_text(sentences.NO_OUTSIDERS)).to_be_in_viewport()


def test_a_double_click_acts_once_and_a_report_leads_back_to_its_thread(box, page, thread):
    before = len(box.slack.roots(CHANNEL))
    page.locator("#prompts").get_by_role("button", name="echo").dblclick(delay=100)
    expect(button(thread, "Useful")).to_be_visible()
    expect(thread.get_by_label("Reply")).to_be_focused()
    assert len(box.slack.roots(CHANNEL)) == before + 1

    page.get_by_role("link", name="# alerts").click()
    button(page, "Fire").dblclick(delay=100)
    expect(button(thread, "Useful")).to_be_visible()
    assert len(box.slack.roots(ALERTS)) == 1

    address = page.url
    page.get_by_role("link", name="What this agent reads").click()
    page.get_by_role("link", name="30 days").click()
    page.get_by_role("link", name="Back to the chat").click()
    expect(thread).to_contain_text("CheckoutLatencyHigh")
    assert page.url == address


def test_a_message_that_is_too_long_is_kept_and_gets_a_sentence_that_can_be_closed(page):
    composer, long = page.get_by_label("Message"), "word " * 8001
    composer.fill(long)
    composer.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("That is too long. Slack takes up to 40,000 characters")
    expect(composer).to_have_value(long)
    button(page, "Dismiss").click()
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(composer).to_be_focused()


def test_every_field_has_a_name_at_a_phones_width_too(page, thread):
    page.set_viewport_size(PHONE)
    example(page, "plan a deploy")
    expect(thread.get_by_role("textbox", name="What is the reason?")).to_be_visible()
    for role in ("textbox", "combobox", "radio", "checkbox"):
        assert page.get_by_role(role).count() == page.get_by_role(role, name=re.compile(r"\w")).count() > 0


def test_a_date_is_written_in_the_readers_time_zone(box, page):
    box.slack.post_as_bot("Seen at <!date^1799172480^{time}|18:08 UTC>", channel=CHANNEL)
    expect(page.locator("#channel article").last).to_contain_text("Seen at 10:08")

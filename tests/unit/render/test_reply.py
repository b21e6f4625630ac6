import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.rendering import Thread, assert_inert, markdown_of, post_all, tokens, tricky_texts, view
from threadwire.core.agents.output import Step
from threadwire.core.base import limits
from threadwire.core.slack.render import declared_mentions, notice, ping, reply_messages


def paragraphs(count):
    return [f"Paragraph {number}. " + "Some words here. " * 20 + "End." for number in range(count)]


def steps(count, text="x"):
    return tuple(
        Step(id=str(n), name=f"tool{n} {text}", arguments=text, result=text, state="done") for n in range(count)
    )


def test_a_long_answer_is_split_at_paragraph_ends():
    written = paragraphs(60)
    pages = markdown_of("\n\n".join(written))
    assert len(pages) == 3
    assert [paragraph for page in pages for paragraph in page.split("\n\n")] == written


def test_a_fence_is_closed_and_reopened():
    lines = [f"    print({number} < x)" for number in range(900)]
    pages = markdown_of("\n".join(["```python", *lines, "```"]))
    fences = [token for page in pages for token in tokens(page)]
    assert len(pages) > 1
    assert [(fence.type, fence.info) for fence in fences] == [("fence", "python")] * len(pages)
    assert "".join(fence.content for fence in fences).splitlines() == lines


def test_a_table_is_reopened_with_its_header():
    header, rows = ["| pod | state |", "|---|---|"], [f"| api-{number} | running |" for number in range(450)]
    pages = [page.split("\n") for page in markdown_of("\n".join(header + rows))]
    assert len(pages) > 1
    assert all(page[:2] == header for page in pages)
    assert [row for page in pages for row in page[2:]] == rows


@pytest.mark.parametrize(("columns", "rows"), [(2, 150), (80, 30), (12, 99)])
def test_every_row_of_a_large_table_stays_in_a_table_that_slack_takes(columns, rows):
    lines = [[f"{'h' * 12}{c}" for c in range(columns)], ["---"] * columns]
    lines += [[f"r{r}c{c}" for c in range(columns)] for r in range(rows)]
    posted = post_all(view("".join(f"| {' | '.join(cells)} |\n" for cells in lines)))
    found = [token for message in posted for token in tokens(message.markdown)]
    cells = [after.content for token, after in pairwise(found) if token.type == "td_open"]
    assert cells == [cell for line in lines[2:] for cell in line]


@pytest.mark.parametrize("symbol", ["👨\u200d👩\u200d👧\u200d👦", "🇩🇪", "👍🏽", "e\u0301", "1\ufe0f\u20e3"])
def test_no_symbol_is_cut_in_two(symbol):
    pages = markdown_of("x" + symbol * (20_000 // len(symbol.encode())))
    assert len(pages) == 3
    assert [page.replace(symbol, "") for page in pages] == ["x", "", ""]


def test_many_tables_are_spread_so_that_slack_takes_them():
    posted = post_all(view("| a | b |\n|---|---|\n| 1 | 2 |\n\n" * 55, steps=steps(30), votes=True))
    assert sum(message.markdown.count("| 1 | 2 |") for message in posted) == 55


def test_past_five_messages_the_rest_is_a_file():
    written = paragraphs(900)
    text = "\n\n".join(written)
    rendered = reply_messages(view(text))
    assert len(rendered.messages) == limits.MESSAGES_PER_ANSWER
    assert "\n\n".join([*markdown_of(text), rendered.file]) == text
    assert "attached file" in post_all(view(text))[-1].visible_text


def test_with_no_file_an_answer_cannot_flood_the_thread():
    messages, file, *_ = reply_messages(view("# h\n" * 50_000), may_attach=False)
    assert (len(messages), file) == (limits.MESSAGES_WITHOUT_FILE, None)
    assert "Slack refused it as a file" in str(messages[-1].blocks)


def test_with_no_file_prose_up_to_the_bound_is_still_whole():
    written = paragraphs(950)
    assert len("\n\n".join(written)) > 0.95 * limits.REPLY_BYTES
    messages = reply_messages(view("\n\n".join(written)), may_attach=False).messages
    assert "\n\n".join(message.blocks[0]["text"] for message in messages) == "\n\n".join(written)


def test_the_file_waits_for_the_end_of_the_turn():
    assert reply_messages(view("\n\n".join(paragraphs(200)), running=True)).file is None


def test_a_file_that_starts_inside_code_reopens_it():
    assert reply_messages(view("```sql\n" + "select 1;\n" * 9000 + "```")).file.startswith("```sql\nselect 1;\n")


@settings(max_examples=25)
@given(tricky_texts, tricky_texts, st.integers(1, 5))
def test_splitting_loses_nothing_and_arms_nothing(opening, piece, pages):
    count = pages * 2500 // (len(piece) + 8)
    text = opening + "".join(f"{piece} {chr(0x4E00 + number)}" for number in range(count))
    posted = post_all(view(text, steps=steps(25, piece), ending="Stopped.", votes=True))
    for message in posted:
        assert_inert(message.markdown)
        assert len(message.markdown.encode()) <= limits.MESSAGE_BYTES
    whole = "".join(message.markdown for message in posted) + (reply_messages(view(text)).file or "")
    # A table's header is repeated on each page, so only the first sight of a mark counts.
    assert list(dict.fromkeys(re.findall("[\u4e00-\u9fff]", whole))) == re.findall("[\u4e00-\u9fff]", text)


def test_earlier_messages_stay_as_they_are_while_the_answer_grows():
    written = paragraphs(100)
    assert markdown_of("\n\n".join(written[:60]))[:2] == markdown_of("\n\n".join(written))[:2]


def test_cards_show_once_and_buttons_come_last():
    first, second = post_all(view("\n\n".join(paragraphs(30)), steps=steps(2), running=True))
    assert (len(first.cards), first.buttons) == (2, [])
    assert (second.cards, [button.label for button in second.buttons]) == ([], ["Stop"])


def test_the_latest_twenty_steps_fold_into_one_row():
    [message] = post_all(view("Done.", steps=steps(23, "R&D")))
    assert [block["type"] for block in message.blocks] == ["plan", "markdown"]
    assert message.visible_text.startswith("23 steps\n3 earlier steps not shown\ntool3 R&D\n")
    assert len(message.cards) == limits.MESSAGE_STEPS + 1


def test_a_cards_texts_are_cut():
    [message] = post_all(view("Done.", steps=steps(1, "y" * 999)))
    assert [len(line) for line in message.visible_text.split("\n")[1:4]] == [64, 160, 256]


def test_a_step_that_was_running_when_its_turn_was_stopped_may_have_run():
    [message] = post_all(view(steps=(Step(id="1", name="restart"),), ending="Stopped."))
    assert "No result. It may have run." in message.visible_text


@pytest.mark.parametrize("text", ["", "So far"])
def test_a_reply_that_is_being_stopped_says_so_in_place_of_stop(text):
    [message] = post_all(view(text, running=True, working=True, stopping="Stopping, as <@U0LEAD> asked…"))
    assert (message.visible_text, message.buttons) == (f"{text}\nStopping, as <@U0LEAD> asked…".strip(), [])


@pytest.mark.parametrize(
    ("mode", "shown"),
    [
        ("steps-and-activity", "Working… (1 step)\ntool0 x\nx\nx\nSo far"),
        ("steps", "1 step\ntool0 x\nx\nx\nSo far"),
        ("activity", "So far\nWorking… (1 step)"),
    ],
)
def test_each_progress_mode_shows_its_cards(mode, shown):
    [message] = post_all(view("So far", steps=steps(1), mode=mode, running=True, working=True))
    assert message.visible_text == shown


def test_a_progress_line_is_redacted_and_inert():
    [message] = post_all(view(progress="<!here> password=hunter2", running=True))
    assert message.visible_text == "<!here> password=[redacted]"


def test_a_reply_with_nothing_to_show_has_no_message():
    assert reply_messages(view(" \n", running=True)).messages == []


replies = st.builds(
    view,
    st.sampled_from(["", "Text"]),
    steps=st.builds(steps, st.sampled_from([0, 1, 60]), st.sampled_from(["", "<@U0EVIL>" * 40])),
    mode=st.sampled_from(["steps-and-activity", "steps", "activity"]),
    ending=st.sampled_from(["", "Stopped by <@U0ENGINEER>."]),
    **dict.fromkeys(["running", "working", "votes", "run_again"], st.booleans()),
)


@given(st.lists(replies, min_size=2, max_size=3))
def test_any_state_of_a_reply_can_replace_any_other(states):
    thread, posted = Thread(), None
    for message in (message for state in states for message in reply_messages(state).messages):
        posted = thread.update(posted, message) if posted else thread.post(message)
    thread.assert_nothing_acted()


def test_the_plain_form_keeps_the_text_and_the_buttons():
    [message] = reply_messages(view("a < b\n\n```\nc[0]\n```", steps=steps(1), votes=True)).messages
    posted = Thread().post(message.simplified())
    assert "tool0 x (complete)\nx\nx\na < b\n\n```\nc[0]\n```" in posted.visible_text
    assert [button.label for button in posted.buttons] == ["Useful", "Not useful"]


def test_a_notice_names_a_person_without_notifying():
    thread = Thread()
    assert "<@U0ENGINEER>" in thread.post(notice("<@U0ENGINEER> stopped it.")).markdown
    thread.assert_nothing_acted()


def test_a_ping_notifies_exactly_those_it_is_for():
    thread = Thread()
    thread.post(ping(["U0LEAD"], ["S0OPS"], "<@U0ENGINEER> needs an approval."))
    assert {who for who, _ in thread.slack.notified} == {"U0LEAD", "S0OPS"}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("@DBA, then @oncall. And @dba again", ["dba", "oncall"]),
        ("@dba @oncall @lead", ["dba", "oncall"]),
        ("`@dba`\n```\n@oncall\n```", []),
        ("me@dba, https://a.test/@dba, @dbadmin and @stranger", []),
    ],
)
def test_only_declared_names_in_prose_are_mentions(text, names):
    assert declared_mentions(text, ["dba", "oncall", "lead"], 2) == names


@pytest.mark.parametrize("piece", ["word ", "<", "😀", "\n.", "`a` "])
def test_slack_takes_the_plain_form_of_the_fullest_message(piece):
    thread = Thread()
    reply = view(piece * 9000, steps=steps(30, "<" * 300), ending="Stopped by <@U0ENGINEER>.", votes=True)
    shown = [thread.post(message.simplified()).visible_text for message in reply_messages(reply).messages]
    assert "Stopped by" in shown[-1]
    thread.assert_nothing_acted()

import re

import pytest
from hypothesis import given, settings

from tests.support.rendering import PARSER, Thread, assert_inert, markdown_of, tricky_texts, view
from threadwire.core.slack.render import reply_messages


def shown(text):
    thread = Thread()
    [message] = reply_messages(view(text)).messages
    visible = thread.post(message).visible_text
    thread.assert_nothing_acted()
    return visible


@pytest.mark.parametrize("text", ["<!channel> now", "ask <@U0EVIL>", "<!subteam^S0EVIL|ops>", "a < b && c > d", "&lt;"])
def test_mentions_and_brackets_show_as_written(text):
    assert shown(text) == text


@pytest.mark.parametrize(
    "link",
    ["[bank](https://evil.test/a)", "<https://evil.test/a|bank>", "![bank](https://evil.test/a)"],
)
def test_a_masked_link_shows_where_it_leads(link):
    assert shown(f"See {link}.") == "See bank (https://evil.test/a)."


@pytest.mark.parametrize("url", ["https://a.test/x?a=1&b=2#top", "https://a.test/wiki/Lisp_(language)"])
def test_a_url_stays_whole_so_that_it_can_be_clicked(url):
    assert markdown_of(f"Open {url}, then <{url}> or [{url}]({url}).") == [f"Open {url}, then {url} or {url}."]


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\n**bold**, _italic_, ~~gone~~ and `a < b && c[0]`",
        "- one\n  - two\n\n1. three\n\n> quoted",
        "```python\nif a < b and c[0] & 1:\n    print('<!channel>')\n```",
        "````\n```\nnested\n```\n````",
        "| pod | state |\n|---|--:|\n| `api-1` | **up** |",
        "Use ``a ` b`` here",
        r"C:\Users\me and snake_case and 2 \* 3",
    ],
)
def test_ordinary_markdown_means_the_same_afterwards(text):
    assert PARSER.render(*markdown_of(text)) == PARSER.render(text)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("1. Run:\n   ```sh\n   cat <x\n   ```\n2. Done", "1. Run:\n```sh\ncat <x\n```\n2. Done"),
        ("> ```\n> <@U0EVIL>\n> ```", "```\n<@U0EVIL>\n```"),
        ("Log:\n\n    <@U0EVIL>\n\nEnd", "Log:\n\n```\n<@U0EVIL>\n```\nEnd"),
        ("```\nnever closed <x>", "```\nnever closed <x>\n```"),
    ],
)
def test_code_goes_to_the_margin_and_is_closed(text, written):
    assert markdown_of(text) == [written]


def test_a_lone_surrogate_is_replaced():
    assert shown("a\ud800b") == "a\ufffdb"


@settings(max_examples=300)
@given(tricky_texts)
def test_no_text_notifies_hides_a_link_or_is_refused(text):
    thread = Thread()
    for message in reply_messages(view(text)).messages:
        posted = thread.post(message)
        assert_inert(posted.markdown)
        thread.update(posted, message.simplified())
    thread.assert_nothing_acted()


@given(tricky_texts)
def test_no_word_is_lost(text):
    for word in ("word", "EVIL", "😀", "pay"):
        assert len(re.findall(word, "".join(markdown_of(text)))) == text.count(word)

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


@pytest.mark.parametrize(
    "text",
    [
        "Check spec.containers[0].image now",
        "https://api.example.com/issues?filter[state]=open",
        "https://prom.example.com/graph?g0.expr=rate(x[5m])",
        "[see https://a.test/x] and os.environ[name](1) in Node.js/`v20`",
        '["https://a.test/x"]',
    ],
)
def test_brackets_after_a_dotted_name_or_a_url_stay_where_they_are(text):
    assert shown(text).replace("`", "") == text.replace("`", "")


@pytest.mark.parametrize("info", ['bash title="deploy.sh"', "js {1,3-4} showLineNumbers", "yaml:k8s/app.yaml", "c++"])
def test_a_fences_options_are_no_line_of_code(info):
    assert markdown_of(f"```{info}\nx\n```") == [f"```{info}\nx\n```"]


@pytest.mark.parametrize("code", ["kubectl get pods", 'export A="b"', "https://a.test"])
def test_code_on_the_fences_own_line_is_not_hidden(code):
    assert markdown_of(f"```{code}\n```") == [f"```\n{code}\n```"]


@pytest.mark.parametrize(
    ("after", "written"),
    [
        ("   - b\n     - if a failed\n2. Done", "   - b\n     - if a failed\n2. Done"),
        ("     - deep\n       - deeper\n   - b", "- deep\n  - deeper\n- b"),
        ("     Wait.\n2. Done", "Wait.\n\n2. Done"),
    ],
)
def test_a_list_keeps_its_levels_after_code(after, written):
    [markdown] = markdown_of(f"1. Drain\n   - a\n     ```sh\n     drain a\n     ```\n{after}")
    assert markdown == f"1. Drain\n   - a\n```sh\ndrain a\n```\n{written}"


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

"""The chat page draws what Slack would, and text never becomes markup of the page's own."""

from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwire_sandbox.pages.drawing import draw
from threadwire_sandbox.slack import CHANNEL, LEAD, Message, Workspace


def drawn(text="", blocks=(), **extras):
    return draw(Message(CHANNEL, "1.0", text, blocks=list(blocks), extras=extras), Workspace())


def rich_text(text):
    section = {"type": "rich_text_section", "elements": [{"type": "text", "text": text}]}
    return {"type": "rich_text", "elements": [section]}


def link(url, label):
    return f'<a href="{url}" target="_blank" rel="noreferrer">{label}</a>'


@pytest.mark.parametrize(
    ("text", "html"),
    [
        (f"<@{LEAD}>", '<span class="mention">@Team lead</span>'),
        ("<!channel>", '<span class="mention">@channel</span>'),
        (f"<#{CHANNEL}>", '<span class="mention">#payments</span>'),
        ("<https://slack.com/archives/C1/p1700000000123456|it>", '<a href="#C1/1700000000.123456">it</a>'),
        ("&lt;!channel&gt;", "&lt;!channel&gt;"),
        ("<!date^1^{time}|10:00 UTC>", '<time data-at="1" data-format="{time}">10:00 UTC</time>'),
        ("<https://a.example/?a&amp;b|a>", link("https://a.example/?a&amp;b", "a")),
    ],
)
def test_slacks_tokens_are_drawn_alike_in_both_kinds_of_markup(text, html):
    assert drawn(text) == drawn(blocks=[{"type": "markdown", "text": text}]).strip() == f"<p>{html}</p>"


def test_mrkdwn_has_its_own_emphasis_and_nothing_acts_inside_code():
    assert drawn("*a _b_* snake_case_name `<!here> *c*`") == (
        "<p><b>a <i>b</i></b> snake_case_name <code>&lt;!here&gt; *c*</code></p>"
    )


def test_markdown_links_a_bare_url_and_loads_no_image():
    html = drawn(blocks=[{"type": "markdown", "text": "See https://a.example/x. ![x](https://b.example)"}])
    assert link("https://a.example/x", "https://a.example/x") + "." in html
    assert "<img" not in html


class Foreign(HTMLParser):
    """Collects the tags, attributes and link targets that only a message's text could have brought."""

    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found += [tag] if tag in ("script", "img") else []
        self.found += [
            name for name, value in attributes if name == "onclick" or (name, value) == ("href", "javascript:x")
        ]


_PIECES = ["<script>", "<img src=x>", '" onclick="x', "<javascript:x|a>", "[a](javascript:x)", "javascript:x", "&lt;"]
_PIECES += ["<https://a.example/", "https://a.example/", "<@", "|", ">", "`", "*", "img ", "\n"]


@given(st.lists(st.sampled_from(_PIECES), min_size=1, max_size=6).map("".join))
def test_no_text_becomes_a_tag_an_attribute_or_a_script_link(text):
    words = {"type": "plain_text", "text": text}
    options = [{"text": words, "value": text}]
    blocks = [
        {"type": "markdown", "text": text},
        {"type": "section", "text": {"type": "mrkdwn", "text": text}},
        {"type": "task_card", "title": text, "output": rich_text(text)},
        {"type": "plan", "title": text, "tasks": [{"title": text, "status": text}]},
        {"type": "table", "rows": [[{"type": "raw_text", "text": text}], [rich_text(text)]]},
        {"type": "rich_text", "elements": [{"type": "emoji", "name": text}, {"type": "user", "user_id": text}]},
        {"type": "section", "text": {"type": "mrkdwn", "text": f"<!date^1^{text}|{text}>"}},
        {"type": "actions", "elements": [{"type": "button", "text": words, "url": text}]},
        {"type": "input", "label": words, "element": {"type": "plain_text_input"}},
        {"type": "input", "block_id": text, "label": words, "element": {"type": "checkboxes", "options": options}},
        {"type": "actions", "elements": [{"type": "button", "text": words, "action_id": text, "value": text}]},
    ]
    file = {"id": text, "name": text, "mimetype": text, "size": 1}
    attachments = [dict.fromkeys(("title", "title_link", "text", "color"), text)]
    assert Foreign(drawn(blocks=blocks, attachments=attachments, files=[file])).found == []
    picture = {"type": "image", "slack_file": {"id": text}, "alt_text": text}
    assert Foreign(drawn(blocks=[picture], files=[file | {"mimetype": "image/png"}])).found == ["img", "img"]

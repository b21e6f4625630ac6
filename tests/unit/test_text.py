import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwire.core.base.text import CUT_MARK, cut, head_bytes, size, units
from threadwire.core.slack.markup import addressee, mentioned, plain, without_mention

texts = st.text("a é€😀", max_size=40)


@given(texts, st.integers(units(CUT_MARK), 60))
def test_a_cut_fits_is_marked_and_splits_no_character(text, limit):
    short = cut(text, limit)
    assert units(short) <= limit
    assert text.startswith(short.removesuffix(CUT_MARK))
    assert short.endswith(CUT_MARK) == (units(text) > limit)


@given(texts, st.integers(0, 60))
def test_a_head_is_the_longest_start_that_fits(text, limit):
    head = head_bytes(text, limit)
    assert text.startswith(head)
    assert size(head) <= limit
    assert head == text or size(text[: len(head) + 1]) > limit


@pytest.mark.parametrize(
    ("sent", "seen"),
    [
        ("a &lt; b &amp;&amp; c &amp;lt; d &copy;", "a < b && c &lt; d &copy;"),
        ("<@U1> <@U1|ana> <#C1|ops> <!here> <!subteam^S1|@dba>", "@U1 @ana #ops @here @dba"),
        ("<https://a.test?x=1&amp;y=2> <http://a.test|a.test>", "https://a.test?x=1&y=2 a.test"),
        ("<https://a.test|Alarm | api> <mailto:a@b.test|a@b.test>", "Alarm | api (https://a.test) a@b.test"),
    ],
)
def test_incoming_text_reads_as_its_author_saw_it(sent, seen):
    assert plain(sent) == seen


def test_a_typed_mention_mentions_nobody():
    assert mentioned("&lt;@U1&gt; <@U2> <@W3|ana>") == ["U2", "W3"]


def test_only_an_opening_mention_addresses_someone():
    assert (addressee(" <@U1> ask <@U2>"), addressee("ask <@U2>")) == ("U1", None)


def test_removing_our_mention_leaves_the_others():
    assert without_mention("<@U1|bot>: ask <@U12>", "U1") == "ask <@U12>"

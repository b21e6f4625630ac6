import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.templates import CASES, VALUES, damaged, ours, random_template
from threadwire.core.base import limits
from threadwire.core.triggers.template import TemplateError, Withheld, parse, render

randoms = st.randoms(use_true_random=True)


def test_whatever_is_accepted_gives_what_go_gave():
    cases = [json.loads(line) for line in (CASES / "go.jsonl").read_text().splitlines()]
    accepted = [(source, ours(source), expected) for source, expected in cases if ours(source) != "refused"]
    assert [case for case in accepted if case[1] != case[2]] == []
    assert sum(expected is not None for *_, expected in accepted) > len(cases) / 2


@given(st.text().filter(lambda text: "{{" not in text))
def test_text_outside_actions_is_written_as_it_is(text):
    assert render(parse(text), {}) == text


@given(randoms, st.integers(1, 6))
def test_damage_is_refused_with_a_line_or_still_renders(random, times):
    source = random_template(random)
    for _ in range(times):
        source = damaged(random, source)
    try:
        template = parse(source)
    except TemplateError as error:
        assert 1 <= int(str(error).split()[1]) <= source.count("\n") + 1
    else:
        assert all(name.removeprefix("Fields.") in source for name in template.reads if name.isidentifier())
        ours(source)


@given(randoms)
def test_no_template_can_write_any_part_of_a_withheld_value(random):
    withheld = dict.fromkeys(VALUES, Withheld(b"@@@@@@@@", b"?"))
    source = "{{ slice .State 1 | or .Source }}{{ with slice .Key 2 4 }}{{ . }}{{ end }}" + random_template(random)
    try:
        output = render(parse(source), withheld)
    except TemplateError:
        return
    assert output.startswith("??")
    assert "@" not in output


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("{{ range .Fields }}{{ end }}", "range is not allowed"),
        ('{{ define "a" }}{{ end }}', "define is not allowed"),
        ('{{ template "a" }}', "template is not allowed"),
        ('{{ block "a" . }}{{ end }}', "block is not allowed"),
        ('{{ printf "%9999999d" 1 }}', "printf is not allowed"),
        ("{{ .State | html }}", "a | must be followed by"),
        ("{{ $x := .State }}", "variables are not allowed"),
        ("{{ . }}", ". is not a value"),
        ("{{ .Fields }}", ".Fields is not a value"),
        ("{{ .Text }}", ".Text is not a value"),
        ("{{ index .Fields .State }}", "named outright"),
        ("{{ with .State }}{{ .Key }}{{ end }}", "only the dot"),
        ("{{ if false }}{{ eq .State 1 }}{{ end }}", "eq takes two or more values of one kind"),
        ("a\n\n{{ if .State }}", "the if of line 3 is still open"),
        ("{{ end }}", "has no if or with"),
        ("{{ .State", "never closed"),
        ("{{ }}", "a value is missing"),
        ("{{ if 1 }}" * 33 + "{{ end }}" * 33, "32 levels"),
        ("{{" + "(" * 4000 + "1" + ")" * 4000 + "}}", "32 levels"),
        ("{{1" + "|not" * 2000 + "}}", "32 levels"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_outside_the_subset_is_refused_by_name(source, said):
    with pytest.raises(TemplateError) as refusal:
        parse(source)
    assert said in str(refusal.value)


def test_a_long_chain_of_else_if_is_not_nesting():
    assert ours("{{if 0}}" + "{{else if 0}}" * 600 + "{{else}}last{{end}}") == "last"


def test_output_past_the_limit_is_an_error():
    values = {"Key": b"x" * (limits.TEMPLATE_OUTPUT_BYTES // 2)}
    assert len(render(parse("{{.Key}}{{.Key}}"), values)) == limits.TEMPLATE_OUTPUT_BYTES
    with pytest.raises(TemplateError, match="256 KiB"):
        render(parse("{{.Key}}{{.Key}}."), values)

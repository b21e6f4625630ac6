"""The manual and the code give the same values. On a page, a comment after each value names its source."""

import ast
import json
import re
from functools import cache

import pytest

from tests.manual.pages import PAGES, ROOT, SOURCES, page, quantity, rows
from tests.support.configs import loaded
from threadwire.core.base import limits, resources
from threadwire.core.base.formats import FORMAT
from threadwire.core.chat import sentences
from threadwire.core.config.agent import Memory
from threadwire.core.config.schema import config_schema
from threadwire.core.config.trigger import TriggerLimits
from threadwire_cdk.settings import Settings

PAGE = page("reference/limits.md")
VALUE = re.compile(r"(\d[\d,.]*)(?: (\w+))?<!--(\S+?)-->")
CONSTANTS = {name for name in vars(limits) if name.isupper()} - {"KIB", "MIB", "MINUTE", "HOUR", "DAY"}
UNITS_BY_SUFFIX = {"BYTES": {"bytes", "KiB", "MiB"}, "UNITS": {"units"}, "CHARS": {"characters"}, "TOKENS": {"tokens"}}


@cache
def constants_in(path):
    """Read without importing, since the CDK takes seconds to load."""
    [source] = [source for source in SOURCES if source.as_posix().endswith(path)]
    return {name: int(value) for name, value in re.findall(r"^([A-Z_]+) = (\d+)$", source.read_text(), re.MULTILINE)}


@cache
def defaults():
    return {"binding": loaded().bindings()[0].spec, "trigger": TriggerLimits(), "stack": Settings(), "memory": Memory()}


def in_code(source):
    owner, _, rest = source.partition(".")
    if owner == "api":
        return constants_in("threadwire_cdk/api.py")[rest]
    named = vars(limits) | defaults() | {"resources": resources, "FORMAT": FORMAT}
    return float(f"{{{source}}}".format_map(named))


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_each_marked_value_on_a_page_is_the_codes(path):
    text = re.sub(r"`[^`\n]*`", "", path.read_text(encoding="utf-8"))
    stated = [(source, quantity(number, unit)) for number, unit, source in VALUE.findall(text)]
    assert len(stated) == len(re.findall(r"<!--\S+?-->", text))
    assert stated == [(source, in_code(source)) for source, _ in stated]


def test_each_value_is_in_the_unit_that_its_name_gives():
    for _, unit, source in VALUE.findall(PAGE):
        assert unit in UNITS_BY_SUFFIX.get(source.removesuffix("_MAX").rpartition("_")[2], {unit}), source


def test_every_limit_is_on_the_page():
    assert CONSTANTS - {source for *_, source in VALUE.findall(PAGE)} == set()


def test_the_page_has_no_value_without_a_source():
    values = [VALUE.sub("", row["Value"]) for row in rows(PAGE, "Value")]
    assert len(values) > 100
    assert [value for value in values if re.search(r"\d", value.replace("a 429", ""))] == []


def test_every_limit_is_used():
    used = set()
    for text in (source.read_text(encoding="utf-8") for source in SOURCES):
        nodes = ast.walk(ast.parse(text)) if "limits" in text else ()
        used |= {node.attr for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "limits"}
    assert CONSTANTS - used == set()


def test_each_outcome_that_the_page_names_is_one_that_a_turn_can_have():
    assert set(re.findall(r"\bas `(\w+)`", PAGE)) - {"x", "other", "post_abandoned"} <= sentences.ENDINGS.keys()


def test_each_setting_that_the_page_names_exists():
    fields = set(re.findall(r'"(\w+)": \{', json.dumps([config_schema(), Settings.model_json_schema()])))
    named = [name for row in rows(PAGE, "Setting") for name in re.findall(r"`([\w.]+)", row["Setting"])]
    assert named
    assert [name for name in named if not fields >= set(name.split("."))] == []


@pytest.mark.parametrize(
    ("sentence", "words", "limit", "seconds"),
    [
        (sentences.RETRYING, "15 minutes", limits.UNREACHABLE_TIME, 900),
        (sentences.ENDINGS["wedged"], "an hour", limits.WEDGED_AFTER, 3600),
    ],
    ids=["unreachable", "wedged"],
)
def test_what_a_thread_is_told_of_a_limit_is_true(sentence, words, limit, seconds):
    assert words in sentence and limit == seconds


def test_the_probes_are_scheduled_as_often_as_the_page_says():
    assert resources.SWEEPS["probes"] * limits.MINUTE == limits.PROBE_INTERVAL

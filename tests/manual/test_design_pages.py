"""The config examples, functions and folders that the general pages show are real."""

import json
import re

import pytest

from tests.manual.pages import PAGES, ROOT, page, rows, yaml_blocks
from tests.support.configs import faults
from tests.support.sandbox import resource

BASES = (ROOT, ROOT / "layers/threadwire")  # where a path on a page may start
# The other guides have tests of their own, which also run their examples.
GENERAL = {"README", "architecture", "approvals", "threads", "channels", "security", "coming-from-agent-kourier"}
EXAMPLES = [
    pytest.param(block, id=path.stem)
    for path in PAGES
    if path.stem in GENERAL and "examples" not in path.parts
    for block in yaml_blocks(path.read_text(encoding="utf-8"))
    if "kind: Binding" in block
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_example_of_a_binding_loads(example):
    rest = [
        resource("ChatConnection", "slack", {"credentialsSecretRef": {"name": "slack"}}),
        resource("AgentBackend", "sre", {"url": "https://agents.example.com"}),
    ]
    missing = [json.dumps(each) for each in rest if f"kind: {each['kind']}" not in example]
    assert faults("\n---\n".join([*missing, example])) == []


def named_in(text, column):
    return {name for row in rows(text, column) for name in re.findall(r"`(.+?)`", row[column])}


def test_the_architecture_names_the_functions_that_there_are():
    handlers = {path.stem for path in (ROOT / "functions" / "threadwire_functions").glob("[a-z]*.py")}
    assert named_in(page("design/architecture.md"), "Function") == handlers - {"quota"}  # it runs only in a deploy


def test_each_folder_in_a_table_exists():
    folders = {name for path in PAGES for name in named_in(path.read_text(encoding="utf-8"), "Folder")}
    assert folders
    assert [name for name in folders if not any((base / name).is_dir() for base in BASES)] == []


def test_each_file_that_contributors_are_sent_to_exists():
    paths = re.findall(r"`(\w+/[\w./-]+)`", (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8"))
    assert paths
    assert [path for path in paths if not any((base / path).exists() for base in BASES)] == []

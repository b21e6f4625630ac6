"""docs/guides/sandbox.md says what the sandbox does."""

import argparse
import re
from pathlib import Path

from tests.manual.pages import yaml_blocks
from threadwire_cli.commands.sandbox import add_arguments
from threadwire_sandbox.demo.prompts import PROMPTS
from threadwire_sandbox.secrets_file import load_secrets

MANUAL = (Path(__file__).parents[3] / "docs" / "guides/sandbox.md").read_text(encoding="utf-8")


def test_the_usage_line_has_exactly_the_commands_options():
    add_arguments(parser := argparse.ArgumentParser(add_help=False))
    usage = re.search(r"^threadwire sandbox \[.*", MANUAL, re.MULTILINE)[0]
    assert re.findall(r"--[\w-]+", usage) == re.findall(r"--[\w-]+", parser.format_usage())


def test_every_example_of_the_page_is_listed():
    assert "".join(f"| `{prompt.example}` | {prompt.shows} |\n" for prompt in PROMPTS) in MANUAL


def test_the_example_of_secrets_loads(tmp_path):
    (tmp_path / "secrets").write_text(yaml_blocks(MANUAL)[0])
    assert load_secrets(tmp_path / "secrets")["payments/agent/token"] == "example"

"""docs/guides/sandbox.md says what the sandbox does."""

import argparse
import re
from pathlib import Path

from tests.manual.pages import yaml_blocks
from threadwire_cli.commands.sandbox import add_arguments
from threadwire_sandbox.demo.prompts import ORDER_PROMPTS, PROMPTS, SECOND_AGENT
from threadwire_sandbox.secrets_file import load_secrets

MANUAL = (Path(__file__).parents[3] / "docs" / "guides/sandbox.md").read_text(encoding="utf-8")


def test_every_option_of_the_command_is_described():
    add_arguments(parser := argparse.ArgumentParser(add_help=False))
    assert set(re.findall(r"--[\w-]+", parser.format_usage())) <= set(re.findall(r"--[\w-]+", MANUAL))


def test_every_example_of_the_page_is_listed():
    assert [prompt.example for prompt in (*PROMPTS, SECOND_AGENT, *ORDER_PROMPTS) if prompt.example not in MANUAL] == []


def test_the_example_of_secrets_loads(tmp_path):
    (tmp_path / "secrets").write_text(yaml_blocks(MANUAL)[0])
    assert load_secrets(tmp_path / "secrets")["payments/agent/token"] == "example"

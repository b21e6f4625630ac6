"""The examples and the defaults that the manual gives for hosted agents are the product's."""

import re
import shlex

import yaml

from tests.manual.pages import page, rows, yaml_blocks
from tests.support.commands import examples, threadwire
from tests.support.configs import faults
from tests.support.hosted import agent, documents
from tests.support.sandbox import resource, write_config
from threadwire.core.config.agent import AgentLimits, AgentSpec
from threadwire.core.config.tool import ToolDefinition

PAGE = page("guides/hosted-agents.md")
REFERENCE = page("reference/agent-and-tool.md")
FIRST, TOOLS, CHILDREN = yaml_blocks(PAGE)


def test_the_first_agent_passes_check_with_the_output_that_is_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_config(tmp_path / "my-agent", FIRST)
    command = shlex.split(examples("guides/hosted-agents.md")[0][0])
    assert threadwire(*command[1:]).out == re.search(r"```text\n(.*?)```", PAGE, re.DOTALL)[1]


def test_every_other_example_loads():
    tools = list(yaml.safe_load_all(TOOLS))
    guidance = " ".join(f"@{each['metadata']['name']}" for each in tools)
    children = agent("dba"), resource("AgentBackend", "network", {"url": "https://agents.example.com/network"})
    helper = agent(guidance=guidance, **yaml.safe_load(CHILDREN))
    assert faults(documents(helper, *tools, *children)) == []


def test_every_limit_is_listed_with_its_default():
    listed = {
        row["In `limits`"].strip("`"): int(row["Default"].replace(",", "")) for row in rows(REFERENCE, "In `limits`")
    }
    assert listed == AgentLimits().model_dump(by_alias=True)


def test_every_field_is_named():
    fields = [(name, field) for each in (AgentSpec, ToolDefinition) for name, field in each.model_fields.items()]
    assert [name for name, field in fields if not re.search(rf"`{field.alias or name}[`.]", REFERENCE)] == []

"""Every command, option, config field and setting of the last release is still there.

`released_interface.json` is what `interface()` gave at that release.
"""

import argparse
import json
from importlib import import_module
from pathlib import Path

from threadwire.core.config.schema import config_schema
from threadwire_cdk.settings import Settings
from threadwire_cli.main import COMMANDS


def options():
    for name in COMMANDS:
        parser = argparse.ArgumentParser()
        import_module(f"threadwire_cli.commands.{name.replace('-', '_')}").add_arguments(parser)
        for action in parser._actions:
            for word in action.option_strings or action.choices or ["<argument>"]:
                yield f"threadwire {name} {word}"


def fields(node, definitions, path):
    """Each field's path, and each word that it can be set to. The names of our classes play no part."""
    yield path
    node = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else node
    yield from (f"{path}: {word}" for word in node.get("enum", [node["const"]] if "const" in node else []))
    for inner in (*node.get("anyOf", ()), node.get("items"), node.get("additionalProperties")):
        yield from fields(inner, definitions, path) if isinstance(inner, dict) else ()
    for name, inner in node.get("properties", {}).items():
        yield from fields(inner, definitions, f"{path}.{name}")


def interface():
    config, settings = config_schema(), Settings.model_json_schema()
    found = {*options(), *fields(settings, settings["$defs"], "Settings")}
    for kind in config["allOf"]:
        found |= {*fields(kind["then"], config["$defs"], kind["if"]["properties"]["kind"]["const"])}
    return sorted(found)


def test_nothing_that_was_released_is_gone():
    released = json.loads(Path(__file__).with_name("released_interface.json").read_text())
    assert {"threadwire audit --since", "Binding.spec.chat.threadReplies: all", "Settings.vpc.subnetIds"} < {*released}
    assert sorted({*released} - {*interface()}) == []

"""`threadwire schema`: the JSON Schema that gives an editor completion in config files."""

import argparse
import json

from threadwire.core.config.schema import config_schema


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Save it, and start each file with: # yaml-language-server: $schema=<path of the schema>"


def run(args: argparse.Namespace) -> int:
    print(json.dumps(config_schema(), indent=2))
    return 0

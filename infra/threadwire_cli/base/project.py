"""The folder that a command is run in: its `cdk.json`, and the config that this names."""

import argparse
import json
from pathlib import Path
from typing import Any

from threadwire.adapters.config.files import load_config
from threadwire.core.config import Config
from threadwire.core.config.faults import ConfigError, Fault
from threadwire_cdk.outputs import DEFAULT_STACK
from threadwire_cli.base.errors import CommandError

CDK_JSON = Path("cdk.json")
APP_NAME = "Threadwire"  # in Slack, unless the operator gives another
_APP_NAME_CHARS = 35


def app_name(option: str, name: str) -> str:
    if not 0 < len(name.strip()) <= _APP_NAME_CHARS:
        raise CommandError(f"{option} must be 1 to {_APP_NAME_CHARS} characters long.")
    return name.strip()


def setting(name: str) -> Any:
    """A stack setting of ./cdk.json, or None. As in a deploy, a top-level key wins over the `threadwire` object."""
    try:
        context = json.loads(CDK_JSON.read_bytes()).get("context", {})
        return context.get(name, context.get("threadwire", {}).get(name))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, AttributeError) as error:
        message = "cannot be read as CDK settings. Make it a JSON object whose context is an object."
        raise ConfigError([Fault(str(CDK_JSON), getattr(error, "lineno", 0), "", message)]) from None


def stack_name() -> str:
    return str(setting("stack") or DEFAULT_STACK)


def add_config_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="DIR", help="the folder of YAML files (default: as in cdk.json, or config)"
    )


def config_folder(args: argparse.Namespace) -> Path:
    return Path(args.config or str(setting("config") or "config"))


def load(args: argparse.Namespace, *, in_vpc: bool | None = None) -> Config:
    """`in_vpc` is as in cdk.json, unless the caller knows the deployed stack's."""
    return load_config(config_folder(args), in_vpc=bool(setting("vpc")) if in_vpc is None else in_vpc)

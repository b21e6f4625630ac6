"""The files of a new deployment's folder."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from threadwire.adapters.config.documents import read_documents
from threadwire.core.checks.build import build_config
from threadwire.core.config import Config
from threadwire.core.config.schema import config_schema
from threadwire.core.slack.manifest import manifest
from threadwire_cli.base.project import APP_NAME

CONFIG = "config/threadwire.yaml"
MANIFEST = "slack-manifest.json"
SCHEMA = "threadwire.schema.json"
IGNORED = ".gitignore"
DEFAULT_NAME = "assistant"
# Slack takes no manifest without a URL. This one can never resolve, so no event goes astray.
_NO_URL_YET = "https://threadwire.invalid/slack/events"

_CONFIG = """\
# yaml-language-server: $schema=../{schema}
# After a change, run `threadwire apply`. It says so if the change takes `cdk deploy`.

apiVersion: threadwire/v1
kind: ChatConnection
metadata: {{name: slack}}
spec:
  platform: slack
  credentialsSecretRef: {{name: slack}}   # `threadwire secret set` stores its botToken and signingSecret
---
apiVersion: threadwire/v1
kind: AgentBackend
metadata: {{name: {name}}}
spec:
  dialect: a2a
  url: {url}   # the agent's JSON-RPC endpoint
---
apiVersion: threadwire/v1
kind: Binding
metadata: {{name: {name}}}
spec:
  agent:
    backendRef: {{name: {name}}}
  # If the agent wants a bearer token:
  # identity:
  #   tokenSecretRef: {{name: {name}}}
  chat:
    channel: {channel}
    recentMessages: 50   # how much of the channel a mention outside a thread brings along
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--agent-url", metavar="URL", help="the A2A agent's JSON-RPC endpoint")
    add("--channel", metavar="ID", help="the Slack channel's id, such as C0123456789")
    add("--name", default=DEFAULT_NAME, help="what the config calls the agent and its Binding (default: %(default)s)")


def config_text(name: str, url: str, channel: str, *, with_token: bool = False) -> str:
    template = _CONFIG.replace("# identity", "identity").replace("#   token", "  token") if with_token else _CONFIG
    # JSON strings are YAML, and keep a name such as `no` or `1.0` from being read as something else.
    return template.format(
        schema=SCHEMA, name=json.dumps(name), url=json.dumps(url, ensure_ascii=False), channel=channel
    )


def config_of(text: str, *, in_vpc: bool = False) -> Config:
    return build_config([document for document, _ in read_documents(text.encode(), CONFIG)], in_vpc=in_vpc)


def files_beside(config: Config, folder: Path, settings: dict[str, Any]) -> dict[str, str]:
    """All but the config itself."""
    return {
        "cdk.json": as_json({"app": f'"{_python(folder)}" -m threadwire_cdk', "context": {"threadwire": settings}}),
        MANIFEST: as_json(manifest(config, APP_NAME, _NO_URL_YET)),
        SCHEMA: as_json(config_schema()),
        IGNORED: ".venv/\ncdk.out/\n",
    }


def write_missing(folder: Path, files: dict[str, str]) -> None:
    for name, content in files.items():
        if not (folder / name).exists():
            write(folder / name, content)


def write(path: Path, content: str, *, quietly: bool = False) -> None:
    """Whole or not at all, so that a command which was interrupted can be run again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.write_text(content, encoding="utf-8")
    draft.replace(path)
    if not quietly:
        print(f"Wrote {path}")


def _python(folder: Path) -> Path:
    """The interpreter that has Threadwire: by a relative path if it is in the folder, so that a clone works too."""
    python, home = Path(sys.executable), folder.absolute()
    return python.relative_to(home) if python.is_relative_to(home) else python


def as_json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"

"""`threadwire init`: the files of a new deployment."""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from threadwire.adapters.config.documents import read_documents
from threadwire.core.checks.build import build_config
from threadwire.core.config.schema import config_schema
from threadwire.core.config.values import ChannelId, Name, Url
from threadwire.core.slack.manifest import manifest
from threadwire_cdk.outputs import DEFAULT_STACK, STACK_NAME
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import ask
from threadwire_cli.base.project import APP_NAME

CONFIG = "config/threadwire.yaml"
MANIFEST = "slack-manifest.json"
SCHEMA = "threadwire.schema.json"
_IGNORED = ".gitignore"
# Slack takes no manifest without a URL. This one can never resolve, so no event goes astray.
_NO_URL_YET = "https://threadwire.invalid/slack/events"
_EXAMPLES = {"--agent-url": "https://agents.example.com/a2a", "--channel": "C0123456789"}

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
    add("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="where to write (default: here)")
    add("--agent-url", metavar="URL", help="the A2A agent's JSON-RPC endpoint")
    add("--channel", metavar="ID", help="the Slack channel's id, such as C0123456789")
    add("--name", default="assistant", help="what the config calls the agent and its Binding (default: %(default)s)")
    add("--stack", default=DEFAULT_STACK, metavar="NAME", help="the CloudFormation stack (default: %(default)s)")
    parser.epilog = "On a terminal it asks for what is missing. It never overwrites a file."


def run(args: argparse.Namespace) -> int:
    folder: Path = args.folder
    if taken := [name for name in (CONFIG, "cdk.json", MANIFEST, SCHEMA) if (folder / name).exists()]:
        raise CommandError(f"{folder / taken[0]} exists, so nothing was written. Run `threadwire init NEW_FOLDER`.")
    if not re.fullmatch(STACK_NAME, args.stack):
        raise CommandError("--stack must be up to 64 letters, digits and -, starting with a letter.")
    name = _checked("--name", args.name, Name)
    url = _given("--agent-url", args.agent_url, Url, "The URL of your A2A agent")
    channel = _given("--channel", args.channel, ChannelId, "The id of the Slack channel")

    files = _files(folder, args.stack, name, url, channel)
    if (folder / _IGNORED).exists():
        del files[_IGNORED]
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content, encoding="utf-8")
        print(f"Wrote {folder / path}")

    examples = [value for value in (url, channel) if value in _EXAMPLES.values()]
    steps = [f"cd {folder}"] if folder != Path() else []
    steps += [f"Replace the example {' and '.join(examples)} in {CONFIG}."] if examples else []
    steps += [
        "cdk deploy             (after `cdk bootstrap`, once for each account and Region)",
        "threadwire manifest    (create and install a Slack app from it at https://api.slack.com/apps)",
        "threadwire secret set",
        "threadwire doctor",
    ]
    print("\nNext:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1)), sep="\n")
    return 0


def _given(option: str, value: str | None, kind: Any, question: str) -> str:
    if value is not None:
        return _checked(option, value, kind)
    while sys.stdin.isatty() and (typed := ask(f"{question} (Enter to fill it in later):")):
        try:
            return _checked("It", typed, kind)
        except CommandError as error:
            print(error, file=sys.stderr)
    return _EXAMPLES[option]


def _checked(subject: str, value: str, kind: Any) -> str:
    try:
        return str(TypeAdapter(kind).validate_python(value))
    except ValidationError as error:
        raise CommandError(f"{subject} {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None


def _files(folder: Path, stack: str, name: str, url: str, channel: str) -> dict[str, str]:
    # JSON strings are YAML, and keep a name such as `no` or `1.0` from being read as something else.
    text = _CONFIG.format(
        schema=SCHEMA, name=json.dumps(name), url=json.dumps(url, ensure_ascii=False), channel=channel
    )
    config = build_config([document for document, _ in read_documents(text.encode(), CONFIG)])
    settings = {"app": f'"{_python(folder)}" -m threadwire_cdk', "context": {"threadwire": {"stack": stack}}}
    return {
        CONFIG: text,
        "cdk.json": _json(settings),
        MANIFEST: _json(manifest(config, APP_NAME, _NO_URL_YET)),
        SCHEMA: _json(config_schema()),
        _IGNORED: ".venv/\ncdk.out/\n",
    }


def _python(folder: Path) -> Path:
    """The interpreter that has Threadwire: by a relative path if it is in the folder, so that a clone works too."""
    python, home = Path(sys.executable), folder.absolute()
    return python.relative_to(home) if python.is_relative_to(home) else python


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"

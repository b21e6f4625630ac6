"""The first step: the config and `cdk.json`. Nothing is written until all of it has been checked."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

from threadwire.adapters.config.files import load_config
from threadwire.core.config import Config
from threadwire.core.config.values import ChannelId, Name, Url
from threadwire_cdk.context import parsed, read_settings
from threadwire_cdk.outputs import StackName
from threadwire_cdk.settings import AppSettings, Email
from threadwire_cli.base import new_project, project
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.questions import agrees, checked, given


class Folder(NamedTuple):
    settings: AppSettings
    config: Config
    missing: dict[str, str]  # files to write unless they are there
    changed_cdk_json: str | None

    def write(self) -> None:
        new_project.write_missing(Path(), self.missing)
        if self.changed_cdk_json:
            new_project.write(project.CDK_JSON, self.changed_cdk_json)


def plan(args: argparse.Namespace) -> Folder:
    written = _cdk_json()
    context = written.get("context", {}) if written else {}
    changes = _settings_passed(args)
    settings = read_settings(_changed(context, changes))
    if written and settings.stack != project.stack_name():
        raise CommandError(f"This folder deploys the stack {project.stack_name()}. Set up another in a new folder.")

    folder, in_vpc, missing = Path(settings.config), settings.vpc is not None, {}
    if folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir()):
        config = load_config(folder, in_vpc=in_vpc)
        _require_agreement(config, folder, args)
    else:
        text = missing[str(folder / "threadwire.yaml")] = _new_config(args)
        config = new_project.config_of(text, in_vpc=in_vpc)

    question = "Where should the stack's own alarms go? An email address (Enter for nowhere):"
    if not (settings.alarm_email or args.yes) and (email := given("--alarm-email", None, Email, question)):
        changes["alarmEmail"] = email
    context = _changed(context, {"stack": settings.stack, **changes} if not written else changes)
    missing |= new_project.files_beside(config, Path(), context["threadwire"])
    is_changed = written and changes and context != written.get("context")
    changed = new_project.as_json(written | {"context": context}) if is_changed else None
    return Folder(read_settings(context), config, missing, changed)


def _cdk_json() -> dict[str, Any]:
    """Empty if there is none."""
    if not project.CDK_JSON.exists():
        return {}
    project.stack_name()  # refuses a file that is not CDK settings
    written: dict[str, Any] = json.loads(project.CDK_JSON.read_bytes())
    if "-m threadwire_cdk" not in str(written.get("app")):
        raise CommandError("The cdk.json here deploys another app. Run `threadwire setup` in an empty folder.")
    return written


def _settings_passed(args: argparse.Namespace) -> dict[str, Any]:
    passed = {}
    for setting in args.setting:
        key, equals, value = setting.partition("=")
        if not equals:
            raise CommandError("--setting takes KEY=VALUE, such as memory=1024.")
        passed[key] = parsed(value)
    if args.stack is not None:
        passed["stack"] = checked("--stack", args.stack, StackName)
    if args.alarm_email is not None:
        passed["alarmEmail"] = checked("--alarm-email", args.alarm_email, Email)
    return passed


def _changed(context: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A top-level key would win over the `threadwire` object, so one that is changed is dropped there."""
    others = {key: value for key, value in context.items() if key not in changes}
    return others | {"threadwire": context.get("threadwire", {}) | changes}


def _new_config(args: argparse.Namespace) -> str:
    name = checked("--name", args.name, Name)
    url = _required("--agent-url", args.agent_url, Url, "The URL of your A2A agent:")
    with_token = args.agent_needs_token or (not args.yes and agrees("Does the agent want a bearer token?"))
    channel = _required("--channel", args.channel, ChannelId, "The id of the Slack channel, such as C0123456789:")
    return new_project.config_text(name, url, channel, with_token=with_token)


def _required(option: str, value: str | None, kind: Any, question: str) -> str:
    while not (found := given(option, value, kind, question)):
        if not sys.stdin.isatty():
            raise CommandError(f"There is no config here yet, and no terminal to ask on. Pass {option}.")
    return found


def _require_agreement(config: Config, folder: Path, args: argparse.Namespace) -> None:
    """The same command can be run again, but a different value must not pass for one that was used."""
    name = args.name if args.name != new_project.DEFAULT_NAME else None
    differs = {
        "--agent-url": args.agent_url and all(backend.spec.url != args.agent_url for backend in config.backends()),
        "--channel": args.channel and not config.bindings_by_id(args.channel),
        "--name": name and all(binding.metadata.name != name for binding in config.bindings()),
        "--agent-needs-token": args.agent_needs_token and not config.agent_secret_paths(),
    }
    if options := [option for option, is_different in differs.items() if is_different]:
        fix = "Edit the config and leave that option out."
        raise CommandError(f"{options[0]} differs from the config in {folder}, which setup never overwrites. {fix}")

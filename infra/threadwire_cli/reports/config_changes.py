"""What `threadwire apply` says of a new config: what changes, and what stands in its way."""

import difflib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from threadwire.adapters.config.code import code_hash
from threadwire.core.config import Config, changes
from threadwire.core.config.applied import Deployed
from threadwire.core.slack.manifest import manifest
from threadwire_cdk.needs import unmet


def lines(found: Iterable[changes.Change]) -> Iterator[str]:
    for change in found:
        yield f"{'+' if change.before is None else '-' if change.after is None else '~'} {change.label}"
        if len(change.address) > 1:
            difference = difflib.unified_diff(_shown(change.before), _shown(change.after), n=1, lineterm="")
            yield from (f"    {line[0]} {line[1:]}" for line in list(difference)[2:] if not line.startswith("@@"))


def _shown(value: Any) -> list[str]:
    if isinstance(value, str):
        return value.split("\n")
    items = [] if value is None else value if isinstance(value, list) and value else [value]
    return [json.dumps(item, ensure_ascii=False, sort_keys=True) for item in items]


def refusals(deployed: Deployed, live: str, wanted: Config, *, force: bool) -> list[str]:
    if deployed.code != code_hash():
        return ["This command is another release than the stack. Install the stack's release, or run `cdk deploy`."]
    found = [f"It takes `cdk deploy`, since it needs {need}." for need in unmet(Config.loads(deployed.config), wanted)]
    undone = changes.undone(deployed.replaced, changes.tree_of(live), changes.tree_of(wanted.dumps()))
    if undone and not force:
        found += [f"It would undo what a deploy changed in {field}." for field in undone]
        found.append("Bring your config up to date, or pass --force if you mean to undo that.")
    return found


def notes(live: Config, wanted: Config) -> list[str]:
    """The scopes and events of the Slack app follow from the config too, and only its owner can change those."""
    if missing := sorted(_asked_of_slack(wanted) - _asked_of_slack(live)):
        fix = "Paste the output of `threadwire manifest --config` into its App Manifest page, and reinstall it."
        return [f"The Slack app now also needs {', '.join(missing)}. {fix}"]
    return []


def _asked_of_slack(config: Config) -> set[str]:
    app = manifest(config, "", "")
    return {*app["oauth_config"]["scopes"]["bot"], *app["settings"]["event_subscriptions"]["bot_events"]}

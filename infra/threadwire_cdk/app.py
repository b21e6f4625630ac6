"""The CDK app: one stack, set up from `cdk.json` and `-c key=value`."""

import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from aws_cdk import App, Stack
from pydantic import ValidationError

from threadwire.core.checks.wording import problems_in
from threadwire.core.config import ConfigError
from threadwire.core.config.faults import Document, suggestion
from threadwire.core.config.values import shaped
from threadwire_cdk import outputs
from threadwire_cdk.construct import Threadwire
from threadwire_cdk.faults import CannotDeploy
from threadwire_cdk.settings import Settings

StackName = Annotated[str, shaped(outputs.STACK_NAME, 64, "letters, digits and -, starting with a letter")]


class AppSettings(Settings):
    stack: StackName = outputs.DEFAULT_STACK
    config: str = "config"


def main() -> int:
    app = App()
    try:
        settings = read_settings(app.node.get_all_context())
        stack = Stack(app, settings.stack, description="Threadwire: joins Slack threads to AI agents")
        Threadwire(stack, "Threadwire", config=Path(settings.config), settings=settings)
    except (CannotDeploy, ConfigError) as error:
        print(f"Threadwire cannot be deployed until this is fixed:\n{error}", file=sys.stderr)
        return 2
    app.synth()
    return 0


def read_settings(context: Mapping[str, Any]) -> AppSettings:
    """The context's `threadwire` object, overridden by top-level keys, which is where `-c` puts its values."""
    written = _parsed(context.get("threadwire", {}))
    if not isinstance(written, dict):
        raise CannotDeploy('cdk.json: context.threadwire: must be an object, such as {"memory": 1024}.')
    keys = [field.alias or name for name, field in AppSettings.model_fields.items()]
    # The CDK's own keys share the top level. A near miss of ours is taken too, so that it is refused, not ignored.
    overrides = {key: _parsed(value) for key, value in context.items() if key.isidentifier() and suggestion(key, keys)}
    try:
        return AppSettings.model_validate(written | overrides, by_name=False)
    except ValidationError as error:
        problems = problems_in(error, AppSettings)
        raise ConfigError([Document(None, "cdk.json or -c").fault(*problem) for problem in problems]) from None


def _parsed(value: Any) -> Any:
    """`-c` can pass only text, so an object comes as JSON."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            return json.loads(value)
    return value

"""Reading the stack's settings from the CDK's context. `threadwire setup` does too, so this imports no CDK."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from threadwire.core.checks.wording import problems_in
from threadwire.core.config import ConfigError
from threadwire.core.config.faults import Document, suggestion
from threadwire_cdk.faults import CannotDeploy
from threadwire_cdk.settings import AppSettings


def read_settings(context: Mapping[str, Any]) -> AppSettings:
    """The context's `threadwire` object, overridden by top-level keys, which is where `-c` puts its values."""
    written = parsed(context.get("threadwire", {}))
    if not isinstance(written, dict):
        raise CannotDeploy('cdk.json: context.threadwire: must be an object, such as {"memory": 1024}.')
    keys = [field.alias or name for name, field in AppSettings.model_fields.items()]
    # The CDK's own keys share the top level. A near miss of ours is taken too, so that it is refused, not ignored.
    overrides = {key: parsed(value) for key, value in context.items() if key.isidentifier() and suggestion(key, keys)}
    try:
        return AppSettings.model_validate(written | overrides, by_name=False)
    except ValidationError as error:
        problems = problems_in(error, AppSettings)
        raise ConfigError([Document(None, "cdk.json or -c").fault(*problem) for problem in problems]) from None


def parsed(value: Any) -> Any:
    """`-c` can pass only text, so an object comes as JSON."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            return json.loads(value)
    return value

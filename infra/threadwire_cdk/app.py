"""The CDK app: one stack, set up from `cdk.json` and `-c key=value`."""

import sys
from pathlib import Path

from aws_cdk import App, Stack

from threadwire.core.config import ConfigError
from threadwire_cdk.construct import Threadwire
from threadwire_cdk.context import read_settings
from threadwire_cdk.faults import CannotDeploy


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

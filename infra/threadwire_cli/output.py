from threadwire_cli.base.output import *  # noqa: F403

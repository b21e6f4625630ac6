from threadwire_cli.base.arguments import *  # noqa: F403

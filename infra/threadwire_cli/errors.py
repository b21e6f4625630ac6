from threadwire_cli.base.errors import *  # noqa: F403

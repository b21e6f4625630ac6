from threadwire_cli.base.project import *  # noqa: F403

"""A botocore session for talking to the emulator from a user's own process."""

import os

from botocore.session import Session


def session_without_profile() -> Session:
    """The user's own AWS profile is not read."""
    session = Session(session_vars={"profile": (None, None, None, None)})
    session.set_config_variable("config_file", os.devnull)
    return session

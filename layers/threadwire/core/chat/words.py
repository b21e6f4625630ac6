"""Words that are meant for Threadwire, and not for the agent. The edge imports this, so it imports nothing."""


def is_stop(said: str) -> bool:
    return said.casefold().strip(" .!`*_") == "stop"

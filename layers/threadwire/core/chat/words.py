"""Words that are meant for Threadwire, and not for the agent. The edge imports this, so it imports nothing."""

BACK_TO_DEFAULT = "default:"  # with its colon, since many questions start with that word


def is_word(said: str, word: str) -> bool:
    return said.casefold().strip(" .!?`*_") == word


def is_stop(said: str) -> bool:
    return is_word(said, "stop") and "?" not in said

"""Sentences for a turn that acts as the person who asked."""

from threadwire.core.chat.sentences import person

GOING_ON = "The wait for a sign-in is over."
NOT_IN_TIME = "Nobody signed in in time, so this ended here. Ask again for a new link."
SIGNED_IN = "I have signed in."  # said to the agent


def waiting_for(user: str) -> str:
    return (
        f"The agent needs {person(user)} to sign in, and has sent them a private link. "
        "If the link has gone, or nothing happens afterwards, they can press Continue."
    )


def sign_in(host: str, *, is_agents_own: bool) -> str:
    if is_agents_own:
        return (
            f"The agent asks you to sign in at `{host}`. This is its own link: use it only if you trust that host. "
            "If the agent does not go on afterwards, reply with the address that your browser ended on."
        )
    return f"To go on, the agent needs your account at `{host}`. This link works only for you."


def unavailable(why: str) -> str:
    return f"This was not sent to the agent: {why}. A member of this workspace can ask it instead."


def needs_consent(user: str) -> str:
    return f"This tool acts as {person(user)}, so it needs their own approval."


def still_needs(approved: str, missing: str) -> str:
    return f"{person(approved)} has approved. It still needs {person(missing) if missing else 'an approver'}."


def only_for(user: str) -> str:
    return f"The agent acts as {person(user)} here, so only they can do that."

"""An incident of 20 turns over two hours: what people ask, what the model calls and answers, and the runbooks.

It needs only the standard library, since each contestant of `token_bill` imports it in an environment of its own.
"""

from random import Random
from typing import NamedTuple

MODEL = "global.anthropic.claude-sonnet-5-6"
HOST = {"type": "object", "properties": {"host": {"type": "string"}}, "required": ["host"]}
TOOLS = {
    "metrics": "Reads a host's error rate, latency and saturation for the last hour, a point a minute.",
    "logs": "Reads the newest lines of a host's log.",
    "deploys": "Lists what was deployed to a host today, and by whom.",
}
_WORDS = ("check", "restart", "compare", "drain", "confirm", "record", "scale", "watch", "revert", "inspect", "wait")


def filler(seed, chars):
    random = Random(seed)
    return " ".join(random.choice(_WORDS) for _ in range(chars))[:chars].strip()


GUIDANCE = f"You investigate incidents for the payments team. {filler('guidance', 4000)}"
_SUBJECTS = ("checkout errors", "database pool", "rollback", "queue backlog", "cache evictions", "status page")
RUNBOOKS = {
    f"{subject.replace(' ', '-')}.md": f"# {subject}\n"
    + "".join(f"## {part}\n{filler(subject + part, 1100)}\n" for part in ("Symptoms", "Diagnosis", "Remedy"))
    for subject in _SUBJECTS
}


class Turn(NamedTuple):
    minute: float
    words: str
    calls: tuple = ()  # one a step


TURNS = [
    Turn(0, "An alert is firing: checkout errors above 5%", ("metrics", "logs", "deploys")),
    Turn(3, "What should I do first?"),
    Turn(5, "Is the database pool exhausted?", ("metrics",)),
    Turn(12, "Show me the database errors", ("logs",)),
    Turn(14, "Did anything ship this morning?", ("deploys",)),
    Turn(17, "How does a rollback work here?"),
    Turn(29, "The rollback is done. Any better?", ("metrics",)),
    Turn(33, "Are there still checkout errors?", ("logs",)),
    Turn(41, "Now there is a queue backlog", ("metrics", "logs")),
    Turn(44, "How long until it clears?"),
    Turn(53, "Draft a line for the status page"),
    Turn(55, "Shorter, please"),
    Turn(66, "Is the backlog shrinking?", ("metrics",)),
    Turn(72, "Could cache evictions be involved?", ("metrics", "logs")),
    Turn(76, "So is that the cause or an effect?"),
    Turn(88, "Look at the pool again", ("metrics",)),
    Turn(97, "Anything new in the log?", ("logs",)),
    Turn(101, "Can we call it resolved?", ("metrics",)),
    Turn(113, "Update the status page text"),
    Turn(120, "Sum it all up for the review"),
]


def result(host):
    return filler(host, 2400)


def answer(turn):
    return filler(turn.words, 700)

"""`threadwire try`: one turn with an A2A agent, through the client that a deployment uses."""

import argparse
import contextlib
import os
import sys
import uuid
from collections.abc import Callable

from pydantic import ValidationError

from threadwire.adapters.a2a import A2AAgent
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.agents.port import Conversation
from threadwire.core.base.text import printable
from threadwire.core.config import AgentBackend, Binding
from threadwire.usecases.operations.agent_probes import why
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import print_table
from threadwire_cli.terminal_turn import TerminalTurn

_FIXES = {
    Fault.UNAUTHORIZED: "If it takes a bearer token, put that in a variable and name the variable with --token-env.",
}
_CHECK_THE_URL = "Check that it runs, and that the URL is its JSON-RPC endpoint."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="the agent's JSON-RPC endpoint")
    parser.add_argument(
        "message",
        metavar="MESSAGE",
        nargs="?",
        default="Hello. What can you do?",
        help="what to ask (default: %(default)s)",
    )
    parser.add_argument("--token-env", metavar="NAME", help="an environment variable that holds a bearer token")


def run(args: argparse.Namespace) -> int:
    if not args.message.strip():
        raise CommandError("The message is empty. Write one, or leave it out.")
    agent = _agent(args.url, _token(args.token_env))
    turn = TerminalTurn(agent)
    try:
        agent.probe()
        completed = turn.run(args.message)
    except AgentError as error:
        fix = "" if turn.task else _FIXES.get(error.fault, _CHECK_THE_URL)
        raise CommandError(printable(f"The call to the agent failed ({why(error)}). {fix}".strip())) from None
    print(file=sys.stderr)
    with contextlib.redirect_stdout(sys.stderr):  # so that standard output is the answer alone
        print_table(_supports(agent, turn))
    return 0 if completed else 1


def _token(variable: str | None) -> str:
    token = os.environ.get(variable or "", "").strip()
    if variable and not token:
        raise CommandError("The variable that --token-env names is not set. Give its name, and not the token itself.")
    return token


class _OneSecret:
    def __init__(self, value: str) -> None:
        self._value = value

    def get(self, path: str, *, fresh: bool = False) -> str:
        return self._value


def _agent(url: str, token: str) -> A2AAgent:
    head = {"apiVersion": "threadwire/v1", "metadata": {"name": "try"}}
    try:
        backend = AgentBackend.model_validate({**head, "kind": "AgentBackend", "spec": {"url": url}})
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise CommandError(printable(f"URL: {problem}")) from None
    identity = {"tokenSecretRef": {"name": "try"}} if token else {}
    spec = {"agent": {"backendRef": {"name": "try"}}, "identity": identity}
    binding = Binding.model_validate({**head, "kind": "Binding", "spec": spec})
    return A2AAgent(backend, binding, Conversation("try", uuid.uuid4().hex, commit=lambda *_: None), _OneSecret(token))


def _supports(agent: A2AAgent, turn: TerminalTurn) -> list[tuple[str, str]]:
    card, task = agent.card(), turn.task
    rows = [
        ("Protocol", f"A2A {card.version}" + (", with no card at this address" if card.streaming is None else "")),
        ("Live text", "yes" if turn.text_updates > 1 else "no" if card.streaming is False else "not seen in this turn"),
        *(
            (name, "yes" if name in turn.seen else "not seen in this turn")
            for name in ("Tool cards", "Questions", "Approvals")
        ),
    ]
    if task:
        readable = _works(lambda: next(iter(agent.follow(task))))
        listed = _works(lambda: agent.find(task.context_id, turn.message_id))
        rows += [
            ("Stored tasks", "yes" if readable else "no, so an answer is lost if the connection breaks"),
            ("Finding a message", "yes" if listed else "no, so a send with an unknown outcome offers Run again"),
            ("Runs unwatched", "yes" if agent.runs_unwatched else "not known, so a quiet task keeps its runner"),
        ]
    return rows


def _works(call: Callable[[], object]) -> bool:
    try:
        return bool(call())
    except AgentError:
        return False

"""`threadwire thread`: what happened in one thread, and why a message started nothing."""

import argparse
from collections.abc import Iterator

from threadwire.core.base import limits
from threadwire.core.base.ports import Store
from threadwire.core.base.text import counted, printable
from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Config
from threadwire.core.slack.events import is_direct
from threadwire.core.thread.grants import ChannelGrant
from threadwire.core.thread.routing import Meaning
from threadwire.core.triggers.episodes import Decision
from threadwire.core.turn.session import Turn
from threadwire.core.turn.transitions import Phase
from threadwire.usecases.operations.timeline import Timeline, timeline
from threadwire_cli import deployment
from threadwire_cli.base import arguments
from threadwire_cli.base.errors import CommandError
from threadwire_cli.base.output import timestamp
from threadwire_cli.reports.audit_entries import as_json, described

_PAUSED = "The Binding was paused. `threadwire resume` switches it on."
_SEE_STATUS = "`threadwire status` lists what each serves, and the channels that it refuses."
REASONS: dict[str, str] = {
    Meaning.NOT_A_MENTION: "It does not mention the app, and the thread had no session yet or takes only mentions.",
    Meaning.SEVERAL_PEOPLE: "Several people write in the thread, so it takes a mention. It goes with the next turn.",
    Meaning.STOPPED_FIRST: "A later `stop` reached Threadwire before it did.",
    Meaning.FOR_SOMEONE_ELSE: "It opens with a mention of someone else.",
    Meaning.NO_MENTION_TRIGGER: "The Binding's chat.triggers has no mention trigger.",
    Meaning.NO_BINDING: f"No Binding has this channel. {_SEE_STATUS}",
    Meaning.NO_HANDLE: "Each agent here has a handle, and it names none. Its author was shown the list.",
    Meaning.HELP: "It asks for help, and its author was shown the agents here.",
    Meaning.DISCONNECT: "It says disconnect, which unlinks its author's accounts and starts no turn.",
    Meaning.EXPIRED: "The thread was idle for longer than session.threadTTL.",
    Meaning.PAUSED: _PAUSED,
    Meaning.EXTERNAL: "Its author is of another organisation, and chat.externalUsers is deny.",
    Meaning.NO_DIRECT_MESSAGES: "The ChatConnection's directMessages serves nobody, or not this person.",
    Meaning.NOTHING_TO_STOP: "It says stop, and nothing was running.",
    Decision.REPEAT: "The alert already has a thread, which gets a note.",
    Decision.CLOSE_UNKNOWN: "It resolves an alert that has no open thread.",
    Decision.EASED: "Some of the alert's instances resolved, and others still fire.",
    Decision.REQUESTED: "A person asked for the investigation, which a limit or a pause had held back.",
    Decision.LIMITED: "The trigger had reached one of its limits.",
    Decision.PAUSED: _PAUSED,
    Decision.UNMATCHED: "No trigger takes this bot's post. `threadwire dry-run` shows the first regex that failed.",
}
_PHASES = {
    Phase.WAITING: "waits to be sent to the agent",
    Phase.SENDING: "is being sent to the agent",
    Phase.RUNNING: "is running",
    Phase.PAUSED: "waits for a person",
    Phase.ANSWERED: "has a person's answer to send",
    Phase.ANSWERING: "is sending a person's answer",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("permalink", metavar="PERMALINK", help="from Copy link on any message of the thread")
    parser.add_argument("--json", action="store_true", help="print the timeline as JSON Lines")
    deployment.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    thread = arguments.thread_of(args.permalink)
    with deployment.connect(args) as target:
        found, now = timeline(target.store, thread), target.runtime.now()
        if not found.entries and not found.head:
            raise CommandError(f"Nothing is stored about {thread}. {_why_unknown(target.config, target.store, thread)}")
    for line in map(as_json, found.entries) if args.json else map(printable, _lines(thread, found, now)):
        print(line)
    return 0


def _why_unknown(config: Config, store: Store, thread: str) -> str:
    channel = ThreadId(thread).channel
    if not _is_served(config, store, channel):
        return f"No Binding has channel {channel}. {_SEE_STATUS}"
    kept = f"An ignored message is on record for {limits.IGNORED_KEPT // limits.DAY} days."
    return f"{kept} If the link is right and newer, Slack's event never arrived: run `threadwire doctor`."


def _is_served(config: Config, store: Store, channel: str) -> bool:
    if is_direct(channel):
        return config.direct_message_binding() is not None
    grant = store.get(ChannelGrant, ChannelGrant(channel=channel).key())
    return bool(config.bindings_by_id(channel) or (grant and grant.served_by(config)))


def _lines(thread: str, found: Timeline, now: float) -> Iterator[str]:
    head = found.head
    session = f"Binding {head.binding}, opened by {head.opened_by}" if head and head.opened_by else "no session"
    yield f"Thread {thread}: {session}"
    yield ""
    for entry in found.entries:
        why = REASONS.get(entry.outcome, "") if entry.event in ("message_ignored", "trigger_decided") else ""
        yield f"{timestamp(entry.at)}  {entry.event:<20}  {described(entry)}  {why}".rstrip()
    yield ""
    yield from [f"Now: {line}" for line in _unfinished(found, now)] or ["Now: nothing is unfinished."]
    if ids := [entry.correlation_id for entry in found.entries if entry.correlation_id]:
        yield f"In the logs, the latest correlation_id is {ids[-1]}."


def _unfinished(found: Timeline, now: float) -> Iterator[str]:
    if found.turn:
        yield _turn(found.turn, now)
    for ask in found.queued:
        yield f"message {ask.ts} has waited for its turn since {timestamp(ask.at)}."
    for post in found.undelivered:
        yield f"a post of {timestamp(post.at)} is not delivered yet.{_retries(post.failures, post.retry_at, now)}"
    if found.head and found.head.due is not None and not found.head.is_leased(now):
        yield f"no function holds the thread. It is due at {timestamp(found.head.due)}."


def _turn(turn: Turn, now: float) -> str:
    until = f", until {timestamp(turn.pause_until)}" if turn.phase is Phase.PAUSED else ""
    return f"a turn {_PHASES[turn.phase]}{until}.{_retries(turn.failures, turn.retry_at, now)}"


def _retries(failures: int, retry_at: float, now: float) -> str:
    failed = f" {counted(failures, 'attempt')} failed." if failures else ""
    return failed + (f" The next is at {timestamp(retry_at)}." if retry_at > now else "")

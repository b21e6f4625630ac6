"""One seeded run with a hosted Agent, and what must be true once it has settled."""

import re
from collections import Counter
from random import Random

from tests.simulation.hosted import HostedWorld
from tests.simulation.promises import LEFT_OVER, LOST, POSTED_TWICE, RAN_TWICE, SILENT, UNAPPROVED
from tests.simulation.scenario import STORMY, Outcome, start_faults
from threadwire.core.agents.messages import Pause, ToolRequest
from threadwire.core.hosted import results
from threadwire_sandbox.slack import DEVELOPER, ENGINEER, GUEST, LEAD, OUTSIDER

HALF_SHOWN, REWRITTEN, UNTOLD = "half replies shown as whole", "requests rewritten", "tool runs untold"
PROMISES = (HALF_SHOWN, REWRITTEN, UNTOLD)
_SCRIPTS = ["short", "write", "read", "change", "change", "change-two", "change-slowly", "ask", "delegate"]
_SCRIPTS += ["attach", "search", "look"]
LOG = b"fine\n" * 3000 + b"ERROR no space\n" + b"fine\n" * 3000
_PRESSES = {"Approve": [0, 1, 1, 1, 3], "Deny": [0] * 4 + [1], "Stop": [0] * 7 + [1], "Run again": [0, 2]}


class People:
    def __init__(self, world, random):
        self.asked = {}  # each message's own word, and what was posted
        self.roots = []
        self._world = world
        self._random = random
        self._seen = set()

    def open_thread(self):
        random, clock = self._random, self._world.clock
        self.roots.append(root := self._say())
        for _ in range(random.randint(0, 3)):
            clock.after(random.uniform(0, 90), lambda: self._say(thread_ts=root.ts))
        if random.random() < 0.2:
            clock.after(random.uniform(0.5, 30), lambda: self._world.reply(root, "stop", user=DEVELOPER))
        self._watch(root, clock.now + STORMY + 60)

    def _say(self, **options):
        word = f"m{len(self.asked)}x"
        script, slack = self._random.choice(_SCRIPTS), self._world.slack
        files = {"files": [slack.file("app.log", LOG)]} if script == "search" else {}
        self.asked[word] = slack.mention(f"{word} {script}", **files, **options)
        return self.asked[word]

    def _watch(self, root, until):
        world, random = self._world, self._random
        for message in world.answers(root):
            for button in message.buttons if message.blocks else ():
                presses = 0 if button.value in self._seen else random.choice(_PRESSES.get(button.label, [0]))
                self._seen.add(button.value)
                for _ in range(presses):
                    user = random.choice([ENGINEER, ENGINEER, LEAD, LEAD, LEAD, GUEST, OUTSIDER])
                    world.clock.after(
                        random.uniform(0, 3), lambda m=message, b=button, u=user: world.slack.press(m, b, user=u)
                    )
        if world.clock.now < until:
            world.clock.after(2, lambda: self._watch(root, until))


def run(seed):
    random = Random(f"hosted {seed}")
    binding = {
        "chat": {"output": random.choice(["live", "live", "final"])},
        "interactions": {"toolApprovals": True, "timeout": random.choice(["10s", "2m"])},
    }
    turn_timeout, capacity = random.choice([30, 60, 900]), random.choice([1, 3, 50])
    with HostedWorld(seed, turn_timeout=turn_timeout, capacity=capacity, binding=binding) as world:
        start_faults(world, random)
        people = People(world, random)
        for _ in range(random.randint(1, 2)):
            world.clock.after(random.uniform(0, 5), people.open_thread)
        world.run(STORMY)
        world.chaos.rate = 0
        world.run(65)
        try:
            world.settle()
            broken = list(broken_promises(world, people.asked, people.roots))
        except AssertionError as unsettled:
            broken = [(SILENT, str(unsettled))]
        counts = {
            "messages to a hosted agent": len(people.asked),
            "approved tools run by a hosted agent": sum(each.name != "disk" for each in world.tool_runs),
            **{f"fault: {fault}": count for fault, count in world.chaos.faults.items()},
        }
        trace = [(call.at, call.method, call.arguments) for call in world.slack.calls] + world.telemetry.lines
        trace += [(entry.at, entry.event, entry.outcome, entry.details) for entry in world.audit()]
        trace += [(float(m.ts), m.user, m.visible_text) for m in world.slack.messages.values()]
    return Outcome(seed, broken, counts, trace)


def broken_promises(world, asked, roots):
    transcripts = world.transcripts()
    yield from _tools(world, transcripts)
    yield from _messages(world, asked, transcripts)
    for root in roots:
        yield from _replies(
            world, root, [each for (thread, _), each in transcripts.items() if thread.endswith(root.ts)]
        )
    if world.stale_reasoning:
        yield REWRITTEN, f"before replies {world.stale_reasoning}"


def _tools(world, transcripts):
    for arguments, times in Counter(each.arguments for each in world.tool_runs).items():
        if times > 1:
            yield UNAPPROVED, f"{arguments} ran {times} times"
    messages = [(key, message) for key, transcript in transcripts.items() for message in transcript]
    calls = {call.arguments: (key, call.id) for key, message in messages for call in message.calls}
    told = {(key, message.call_id): results.Result(message.text, message.failed) for key, message in messages}
    for name, arguments, decisions in world.tool_runs:
        shown = Pause(dialect="", tools=[ToolRequest(id="", name=name, arguments=arguments)]).arguments_sha256
        on_record = [(each.outcome, each.person) for each in decisions if each.details["arguments_sha256"] == shown]
        # A decision that a crash kept from a child is asked for again, so it is the latest that counts.
        if name != "disk" and on_record[-1:] not in ([("approved", ENGINEER)], [("approved", LEAD)]):
            yield UNAPPROVED, f"{arguments} ran with {on_record} on record"
        result = told.get(calls.get(arguments))
        if not result or (result.failed and not results.is_unknown(result)):
            yield UNTOLD, f"{arguments} ran, and the model was told {result}"


def _messages(world, asked, transcripts):
    said = [message.text for each in transcripts.values() for message in each if message.role in ("user", "tool")]
    audit = world.audit()
    for word, posted in asked.items():
        turns = [e for e in audit if e.event == "turn_ended" and posted.ts in e.details["messages"]]
        # A message that was withdrawn, or came before the agent was called in, is quoted to it as context.
        times = sum(bool(re.search(rf"(?m)^{word}", text)) for text in said)
        if times > max(len(turns), 1):
            yield RAN_TWICE, word
        if turns and turns[-1].outcome == "completed" and not times:
            yield LOST, word
        if not turns and not any(e.details.get("message") == posted.ts for e in audit if e.event != "message_accepted"):
            yield SILENT, word


def _replies(world, root, transcripts):
    """A stopped turn keeps what it had written. Any other reply is shown whole and once, or not at all."""
    messages = world.answers(root)
    if any(m.streaming or {"Stop", "Approve"} & {button.label for button in m.buttons} for m in messages):
        yield LEFT_OVER, "a stream or a live button"
    shown = re.findall(r"\br\d+w\d+", " ".join(message.markdown for message in messages))
    if len(set(shown)) < len(shown):
        yield POSTED_TWICE, "words of an answer"
    outcomes = Counter(entry.outcome for entry in world.audit("turn_ended") if entry.thread.endswith(root.ts))
    uploaded = Counter(file["name"] for message in messages for file in message.extras.get("files", ()))
    if any(times > 1 for times in uploaded.values()):
        yield POSTED_TWICE, f"a file among {uploaded}"
    attached = [file.name for each in transcripts for message in each for file in message.attached]
    if unsent := [name for name in attached if name not in uploaded][outcomes["stopped"] :]:
        yield LOST, f"the files {unsent}"
    own = [each for each in transcripts if each[0].text != "change"]  # a child's answer goes to its parent
    replies = [message for each in own for message in each if message.role == "assistant" and not message.failed]
    stored = [message.text.split() for message in replies if message.text]
    if missing := [words[0] for words in stored if not set(words) <= set(shown)][outcomes["stopped"] :]:
        yield LOST, f"the answers that begin {missing}"
    if any(words not in world.whole_replies.values() for words in stored):
        yield HALF_SHOWN, "one was stored"
    unstored = {word.partition("w")[0] for word in set(shown).difference(*stored)}
    if len(unstored) > outcomes["stopped"]:
        yield HALF_SHOWN, f"{sorted(unstored)}"

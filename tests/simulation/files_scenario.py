"""One seeded run in which people share files and the agent answers with its own, while everything fails."""

from collections import Counter
from random import Random

from tests.simulation.promises import LEFT_OVER, RAN_TWICE, SILENT
from tests.simulation.scenario import STORMY, Outcome, start_faults
from tests.simulation.world import World
from tests.support.pictures import PDF, picture
from threadwire.core.chat import sentences

UNSEEN, NOT_UPLOADED, UPLOADED_TWICE = "files kept from the agent untold", "files lost", "files uploaded twice"
PROMISES = (UNSEEN, NOT_UPLOADED, UPLOADED_TWICE)
_CONTENTS = {"png": picture(), "pdf": PDF, "log": b"ERROR disk full\n" * 9000, "gif": b"no image"}


class People:
    def __init__(self, world, random):
        self.shared = {}  # each file's name, and the first message of its thread
        self.roots = []
        self._world = world
        self._random = random

    def open_thread(self):
        random = self._random
        self.roots.append(root := self._say(None))
        for _ in range(random.randint(0, 3)):
            self._world.clock.after(random.uniform(0, 90), lambda: self._say(root))

    def _say(self, root):
        random, slack = self._random, self._world.slack
        kinds = random.choices(list(_CONTENTS), k=random.choice([0, 1, 1, 3]))
        files = [slack.file(f"s{len(self.shared) + n}.{kind}", _CONTENTS[kind]) for n, kind in enumerate(kinds)]
        script = random.choice(["short", "draw 1", "draw 1", "draw 3", "draw-and-ask"])
        posted = slack.mention(script, thread_ts=root and root.ts, **({"files": files} if files else {}))
        self.shared |= {file["name"]: root or posted for file in files}
        return posted


def run(seed):
    random = Random(f"files {seed}")
    binding = {"chat": {"output": random.choice(["live", "live", "final"])}, "interactions": {"timeout": "20s"}}
    turn_timeout, capacity = random.choice([15, 60, 900]), random.choice([1, 3, 50])
    with World(seed, turn_timeout=turn_timeout, capacity=capacity, binding=binding) as world:
        start_faults(world, random)
        people = People(world, random)
        for _ in range(random.randint(1, 2)):
            world.clock.after(random.uniform(0, 5), people.open_thread)
        world.run(STORMY)
        world.chaos.rate = 0
        world.run(65)
        try:
            world.settle()
            broken = [*_shared(world, people), *_drawn(world, people.roots)]
        except AssertionError as unsettled:
            broken = [(SILENT, str(unsettled))]
        counts = {
            "files shared with an agent": len(people.shared),
            "files uploaded for an agent": sum(len(uploads(world, root)) for root in people.roots),
            **{f"fault: {fault}": count for fault, count in world.chaos.faults.items()},
        }
        trace = [(call.at, call.method, call.arguments) for call in world.slack.calls] + world.telemetry.lines
        trace += [(entry.at, entry.event, entry.outcome, entry.details) for entry in world.audit()]
        trace += [(float(m.ts), m.user, m.visible_text, m.extras.get("files")) for m in world.slack.messages.values()]
    return Outcome(seed, broken, counts, trace)


def uploads(world, root):
    """The name and the bytes of each file that the app has put in a thread."""
    files = (file for message in world.answers(root) for file in message.extras.get("files", ()))
    return [(file["name"], world.slack.file_bytes[file["id"]]) for file in files]


def _shared(world, people):
    """Each file reaches the agent whole, or its thread is told of it, or that its message did not get through."""
    runs = world.agent.runs
    given = {file.name: file for run in runs for sent in (run.request, *run.answers) for file in sent.files}
    for name, root in people.shared.items():
        file, told = given.get(name), " ".join(world.texts(root))
        if file and not (file.size == len(_CONTENTS[name[-3:]]) and file.content in (None, _CONTENTS[name[-3:]])):
            yield UNSEEN, f"{name} arrived changed"
        if not file and name not in told and not _was_cut_short(world, root):
            yield UNSEEN, name
    for message_id, times in Counter(run.request.message_id for run in runs).items():
        if times > 1:
            yield RAN_TWICE, message_id


def _was_cut_short(world, root):
    unsure = ("lookup_incomplete", "answer_unconfirmed")
    ends = [entry.outcome for entry in world.audit("turn_ended") if entry.thread.endswith(root.ts)]
    return any(end in unsure for end in ends) or sentences.ANSWER_UNDELIVERED in world.texts(root)


def _drawn(world, roots):
    uploaded = [upload for root in roots for upload in uploads(world, root)]
    told = " ".join(text for root in roots for text in world.texts(root))
    for (name, _), times in Counter(uploaded).items():
        if times > 1:
            yield UPLOADED_TWICE, name
    lost_track = {entry.details["turn"] for entry in world.audit("turn_ended") if entry.outcome == "lookup_incomplete"}
    for run in world.agent.runs:
        for file in (event.file for event in run.events if hasattr(event, "file")):
            is_accounted_for = (file.name, file.content) in uploaded or f"{file.name}` was not uploaded" in told
            if not is_accounted_for and run.request.message_id not in lost_track:
                yield NOT_UPLOADED, file.name
    if any(message.streaming for root in roots for message in world.answers(root)):
        yield LEFT_OVER, "a stream"

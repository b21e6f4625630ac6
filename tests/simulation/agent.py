"""An agent server on the virtual clock. Like the real ones it runs a repeated message again.

The last line of a request picks its script: `write <words> <seconds>`, `lines <count> <seconds apart>`, `approve`,
`ask`, `say <words>`, `draw <files>`, `draw-and-ask`, `retract`, `hang`, `fail`, or else a short answer. Each answer is
made of words that no other has. The lines that name attached files do not count.
"""

from dataclasses import dataclass, field

from threadwire.core.agents.files import File
from threadwire.core.agents.messages import (
    AgentError,
    Attached,
    Ended,
    Fault,
    Named,
    Pause,
    Paused,
    Request,
    Snapshot,
    Status,
    Task,
    Text,
    ToolCall,
    ToolRequest,
    ToolResult,
)

LATENCY = 0.02
APPROVAL = Pause(dialect="kagent", request_id="r1", tools=(ToolRequest(id="t1", name="restart", arguments="{}"),))
QUESTION = Pause(dialect="text", text="Which cluster?")


@dataclass
class Run:
    task: Task
    request: Request
    started_at: float
    decided_at: float = 0  # when its sender stored that it would send this
    events: list = field(default_factory=list)
    waiters: list = field(default_factory=list)
    text: str = ""
    end: Paused | Ended | None = None
    ended_at: float | None = None
    answers: list = field(default_factory=list)
    tool_runs: list = field(default_factory=list)

    @property
    def state(self):
        return self.end.state if isinstance(self.end, Ended) else "paused" if self.end else "working"


class Server:
    def __init__(self, clock):
        self.runs = []
        self.refusal = None  # a `Fault` that every call meets
        self.question = QUESTION
        self.picks_context = False  # as kagent does
        self.stores_text_late = False  # as ADK and Strands do: a running task's text cannot be read back
        self.forgotten = set()  # contexts
        self.restarted = set()  # contexts that it has lost, though it still accepts their ids
        self.runs_unwatched = True
        self.on_tool_run = lambda run: None
        self._clock = clock

    def start(self, request):
        if request.context_id in self.forgotten:
            raise AgentError(Fault.CONTEXT_GONE)
        number = len(self.runs)
        run = Run(Task(id=f"t{number}", context_id=request.context_id or f"c{number}"), request, self._clock.now)
        self.runs.append(run)
        said = [line for line in request.words.splitlines() if not line.startswith("[Attached: ")] or [""]
        match said[-1].split():
            case [*_, "draw", files]:
                drawn = [(0.3, _drawing(run, n)) for n in range(int(files))]
                self._play(run, [(0.2, _text(f"{run.task.id}drawn.")), *drawn, (2, Status("")), *_DONE])
            case [*_, "draw-and-ask"]:
                self._play(run, [(0.2, _drawing(run, 0)), (0.2, Paused(self.question))])
            case [*_, "write", words, seconds]:
                self._play(run, _writing(run, int(words), float(seconds)))
            case [*_, "lines", lines, apart]:
                self._play(run, [(float(apart), _text(f"line {n}.\n\n")) for n in range(int(lines))] + _DONE)
            case ["say", *words]:
                self._play(run, [(0.2, _text(" ".join(words))), *_DONE])
            case [*_, "approve"]:
                self._play(run, [(0.2, _text(f"{run.task.id}before ")), (0.2, Paused(APPROVAL))])
            case [*_, "ask"]:
                self._play(run, [(0.2, Paused(self.question))])
            case [*_, "retract"]:
                self._play(run, [(0.2, _text("A first guess")), (2, Text("a", f"{run.task.id}right.")), *_DONE])
            case [*_, "hang"]:
                self._play(run, [(0.2, _text("Half an answer"))])
            case [*_, "fail"]:
                self._play(run, [(0.2, Ended("failed"))])
            case _:
                steps = [(0.1, ToolCall("1", "lookup", "{}")), (0.3, ToolResult("1", "lookup", "<!here> found"))]
                self._play(run, steps + _writing(run, 12, 1))
        return run

    def answer(self, run, answer):
        """An approval runs the tool each time that it arrives, so that a second one would show."""
        run.answers.append(answer)
        if answer.approved:
            run.tool_runs.append(self._clock.now)
            self.on_tool_run(run)
        if run.state != "paused":
            raise AgentError(Fault.REJECTED)
        run.end = None
        self._play(run, [(0.3, _text(f"{run.task.id}after.")), *_DONE])

    def cancel(self, run):
        self.emit(run, Ended("canceled"))

    def emit(self, run, event):
        if isinstance(run.end, Ended):
            return
        if isinstance(event, Text):
            run.text = run.text + event.text if event.append else event.text
        if self.stores_text_late and isinstance(event, Text):
            event = Status(event.text, token=True)
        if self.stores_text_late and isinstance(event, Paused | Ended):
            run.events.append(Text("a", run.text))
        if isinstance(event, Paused | Ended):
            run.end, run.ended_at = event, self._clock.now
        run.events.append(event)
        while run.waiters:
            self._clock.after(0, run.waiters.pop(0))

    def run_of(self, task):
        return self.runs[int(task.id[1:])]

    def _play(self, run, script):
        at = 0
        for wait, event in script:
            at += wait
            self._clock.after(at, lambda event=event: self.emit(run, event))


_DONE = [(0.05, Ended("completed"))]


def _text(text):
    return Text("a", text, append=True)


def _drawing(run, number):
    name = f"{run.task.id}-{number}.csv"
    content = f"host,{name}\n".encode()
    return Attached(File(id=name, name=name, media_type="text/csv", size=len(content), content=content))


def _writing(run, words, seconds):
    parts = [f"{run.task.id}w{n}" + (".\n\n" if n % 40 == 39 else " ") for n in range(words)]
    size = max(1, words // 25)
    chunks = ["".join(parts[start : start + size]) for start in range(0, words, size)]
    return [(seconds / len(chunks), _text(chunk)) for chunk in chunks] + _DONE


class Client:
    """The `Agent` port."""

    def __init__(self, world, process):
        self.picks_context = world.agent.picks_context
        self.runs_unwatched = world.agent.runs_unwatched
        self._world = world
        self._server = world.agent
        self._process = process

    def send(self, request):
        decided_at = self._process.committed_at

        def begin():
            run = self._server.start(request)
            run.decided_at = decided_at
            return run, 0, [Named(run.task)]

        return _Stream(self._world, self._process, lambda: self._call("send", begin))

    def follow(self, task):
        def begin():
            run = self._server.run_of(task)
            steps = [event for event in run.events if isinstance(event, ToolCall | ToolResult)]
            files = tuple(event.file for event in run.events if isinstance(event, Attached))
            texts = [] if self._server.stores_text_late and not run.end else [Text("a", run.text)]
            return (
                run,
                len(run.events),
                [
                    Snapshot((*texts, *steps), is_at_work=not run.end, updated=str(len(run.events)), files=files),
                    *filter(None, [run.end]),
                ],
            )

        return _Stream(self._world, self._process, lambda: self._call("follow", begin))

    def answer(self, task, pause, answer):
        def begin():
            run = self._server.run_of(task)
            self._server.answer(run, answer)
            return run, len(run.events), [Named(task)]

        return _Stream(self._world, self._process, lambda: self._call("answer", begin))

    def waiting_on(self, task):
        run = self._server.run_of(task)
        return self._call("get", lambda: run.end.pause if run.state == "paused" else None)

    def cancel(self, task):
        self._call("cancel", lambda: self._server.cancel(self._server.run_of(task)))

    def remembers(self, task):
        return self._call("get", lambda: task.context_id not in self._server.restarted)

    def find(self, context_id, message_id):
        runs = self._server.runs
        task = self._call("find", lambda: next((r.task for r in runs if r.request.message_id == message_id), None))
        fault = self._world.chaos.pick("lookup", ("lookup lags", "lookup incomplete"))
        if fault == "lookup incomplete":
            raise AgentError(Fault.LOOKUP_INCOMPLETE)
        return None if fault else task

    def _call(self, name, effect):
        if self._server.refusal:
            self._process.sleep(LATENCY)
            raise AgentError(self._server.refusal)
        errors = {
            "unavailable": lambda: AgentError(Fault.UNREACHABLE),
            "throttle": lambda: AgentError(Fault.BUSY),
            "time out": lambda: AgentError(Fault.LOST),
            "time out after": lambda: AgentError(Fault.LOST),
            "lands late": lambda: AgentError(Fault.LOST),
        }
        return self._world.chaos.call(self._process, f"agent.{name}", LATENCY, effect, errors)


class _Stream:
    def __init__(self, world, process, begin):
        self._world = world
        self._process = process
        self._begin = begin
        self._run = None
        self._is_closed = False

    def __iter__(self):
        self._run, heard, opening = self._begin()
        yield from opening
        while not self._is_closed:
            if heard == len(self._run.events):
                waited_from = self._process.now()
                self._process.wait(self._run.waiters, 300)
                if self._process.now() - waited_from >= 300 and heard == len(self._run.events):
                    raise AgentError(Fault.LOST)
                continue
            fault = self._world.chaos.pick("agent.event", ("stream cut", "die before"))
            if fault == "die before":
                self._process.kill()
            if fault:
                raise AgentError(Fault.LOST)
            heard += 1
            yield self._run.events[heard - 1]

    def close(self):
        self._is_closed = True
        if self._run:
            self._process.notify(self._run.waiters)

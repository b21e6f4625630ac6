"""One request to a model: held to the limits, tried again while the model is busy, measured and paid for."""

from collections.abc import Callable, Sequence

from threadwire.core.agents.measurement import Measurement, Note, Usage
from threadwire.core.agents.messages import Status
from threadwire.core.agents.sections import Section
from threadwire.core.base import limits
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.estimate import runtime_tokens
from threadwire.core.base.metrics import Metric
from threadwire.core.base.records import Save, Write
from threadwire.core.base.text import well_formed
from threadwire.core.base.waits import backoff, up_to
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.reply import RETRACT, ModelError, Reply, Trouble
from threadwire.core.hosted.transcript import RunOutcome
from threadwire.usecases.hosted import charging
from threadwire.usecases.hosted.assignment import Assignment
from threadwire.usecases.hosted.ledger import Ledger
from threadwire.usecases.hosted.stream import Listener

_BUSY = "The model is busy. Trying again…"


class OverLimit(Exception):
    """The model must not be called, so the turn ends."""

    def __init__(self, outcome: RunOutcome, sentence: str = "", writes: Sequence[Write] = ()) -> None:
        super().__init__(outcome)
        self.outcome, self.sentence, self.writes = outcome, sentence, writes


class ModelCalls:
    def __init__(self, assignment: Assignment, measurement: Measurement, listener: Listener) -> None:
        self._assignment = assignment
        self._measurement = measurement
        self._listener = listener
        self._ledger = Ledger(assignment.services.store, assignment.conversation.thread)
        self._telemetry = assignment.services.telemetry

    def ask(self, model: LanguageModel, prompt: Prompt, write: Callable[[str], None] = lambda _: None) -> Reply:
        """`write` gets each piece of text, and no text when what it had is void."""
        self._enforce_runtime_limit(prompt)
        sizes = prompt.sizes()
        failures = 0
        while True:
            try:
                reply = self._attempt(model, prompt, sum(sizes.values()), write, limits.MODEL_SILENCE)
            except ModelError as error:
                failures += 1
                if error.trouble is not Trouble.PASSING or failures == limits.MODEL_ATTEMPTS:
                    raise
                self._assignment.log("model_call_retried", error)
                write("")
                self._listener.tell(Status(_BUSY))
                jitter = 0.5 + up_to(0.5, self._assignment.services.runtime)
                self._listener.wait(jitter * backoff(failures, limits.AGENT_BACKOFF_FIRST, limits.AGENT_BACKOFF_MAX))
            else:
                self._measure(prompt, sizes, reply.usage)
                return reply

    def ask_aside(self, model: LanguageModel, prompt: Prompt) -> Reply:
        """One short try that is paid for, and is no part of the conversation."""
        return self._attempt(model, prompt, sum(prompt.sizes().values()), lambda _: None, limits.SOURCE_TIME)

    def _attempt(
        self, model: LanguageModel, prompt: Prompt, estimate: int, write: Callable[[str], None], silence: float
    ) -> Reply:
        assignment, reply = self._assignment, Reply()
        for agent in assignment.chain:
            if self._ledger.spent(agent.id, assignment.now()) + estimate > agent.spec.limits.max_tokens_per_day:
                assignment.log("token_cap_reached", capped=agent.id)
                self._telemetry.count(Metric.TOKEN_CAP_REACHED)
                raise OverLimit("out_of_tokens")
        try:
            namespace = assignment.agent.metadata.namespace
            for text in assignment.host.models.stream(model, namespace, prompt, reply, silence):
                self._listener.check()
                if text == RETRACT:
                    write("")
                elif text:
                    write(well_formed(text))
        finally:
            if reply.usage or reply.length or reply.finished:  # a reply that was cut is billed too
                self._pay(model, reply.usage or Usage(estimate, runtime_tokens(reply.length)))
        return reply

    def _pay(self, model: LanguageModel, usage: Usage) -> None:
        assignment = self._assignment
        charge = charging.for_call(assignment, model, usage)
        for agent in assignment.chain:
            also = [charge.write] if agent is assignment.chain[0] else []
            self._ledger.add(agent.id, assignment.now(), usage.input + usage.output, *also)
        charging.count(assignment, [charge])

    def _enforce_runtime_limit(self, prompt: Prompt) -> None:
        assignment, measurement = self._assignment, self._measurement
        (total, sections), allowed = prompt.runtime_sizes(), assignment.agent.spec.limits.max_context_tokens
        if total <= allowed:
            return
        measurement.refused, measurement.updated = sections, assignment.now()
        measurement.note(Note.LIMIT_EXCEEDED)
        by_name = {section.value: size for section, size in sections.items()}
        entry = AuditEntry(
            at=assignment.now(),
            event=Note.LIMIT_EXCEEDED.value,
            thread=assignment.conversation.thread,
            binding=assignment.binding.id,
            outcome="refused",
            correlation_id=assignment.conversation.correlation_id,
            details={"agent": assignment.agent.id, "measured": total, "allowed": allowed, "sections": by_name},
        )
        assignment.log(entry.event, measured=total, allowed=allowed, sections=by_name)
        self._telemetry.count(Metric.CONTEXT_LIMIT_EXCEEDED)
        raise OverLimit("context_limit", writes=[Save(entry)])

    def _measure(self, prompt: Prompt, sizes: dict[Section, int], usage: Usage | None) -> None:
        measurement = self._measurement
        if measurement.mode == "off":
            return
        is_over = measurement.add_request(sizes, self._assignment.now(), usage)
        measurement.results_cleared = max(measurement.results_cleared, prompt.results_cleared)
        measurement.exchanges_left_out = max(measurement.exchanges_left_out, prompt.exchanges_left_out)
        measurement.files_cleared = max(measurement.files_cleared, prompt.files_cleared)
        trims = {"results_cleared": prompt.results_cleared, "left_out": prompt.exchanges_left_out, "over": is_over}
        trims["files_cleared"] = prompt.files_cleared
        for count in measurement.counts(sizes, **trims):
            self._telemetry.count(count.metric, count.value, count.dimensions)

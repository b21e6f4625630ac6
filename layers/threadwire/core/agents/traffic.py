"""An A2A agent's context, as far as Threadwire can know it: by what it sends and what comes back."""

from pydantic import Field

from threadwire.core.agents.measurement import Measurement, ToolCalls
from threadwire.core.agents.messages import Answer, Pause, Request
from threadwire.core.agents.output import Output
from threadwire.core.agents.sections import Section
from threadwire.core.base.estimate import tokens
from threadwire.core.base.metrics import Count
from threadwire.core.base.model import Model


class Traffic(Model):
    """The sizes of one turn. It is counted once, when the turn ends, however often its message had to be sent."""

    sizes: dict[Section, int] = Field(default_factory=dict)
    tools: ToolCalls = Field(default_factory=ToolCalls)
    is_taken: bool = False
    left_out: int = 0
    recap: int = 0  # how much of it only brought a fresh context up to date

    @classmethod
    def of(cls, request: Request, *, is_recap: bool) -> Traffic:
        traffic = cls(left_out=request.left_out, recap=request.context_tokens if is_recap else 0)
        traffic._add(Section.SENT_CONTEXT, request.context_tokens)
        traffic._add(Section.SENT_MESSAGE, tokens(request.text) - request.context_tokens)
        # What an image or a document comes to depends on a model that we do not know.
        traffic._add(Section.FILES, sum(tokens(file.excerpt) for file in request.files))
        return traffic

    def add_reply(self, output: Output, pause: Pause | None, answer: Answer | None) -> None:
        """One reply of the turn, with the pause that came before it."""
        self._add(Section.RECEIVED_ANSWER, tokens(output.text))
        self._add(Section.RECEIVED_TOOLS, output.step_tokens)
        for step in output.steps:
            # Only finished calls count: one that waits for an approval comes again in the next reply.
            if step.state != "running":
                self.tools.add(step.name)
        if pause:
            asked = [pause.text, *(text for each in pause.questions for text in (each.text, *each.choices))]
            self._add(Section.RECEIVED_ANSWER, tokens("".join(asked)))
        if answer:
            said = [answer.text, answer.reason, *(choice for chosen in answer.choices for choice in chosen)]
            self._add(Section.SENT_ANSWERS, tokens("".join(said)))

    def count_in(self, measurement: Measurement, now: float) -> list[Count]:
        turn = measurement.start_turn(now)
        is_over = measurement.add_request({name: size for name, size in self.sizes.items() if name.is_in_request}, now)
        turn.sections, turn.tools = dict(self.sizes), self.tools
        measurement.widen(self.sizes)
        measurement.messages_left_out += self.left_out
        # A recap that counted could fill a small budget by itself, and then every turn would roll over.
        measurement.exchanged += sum(self.sizes.values()) - self.recap
        return Measurement.counts(self.sizes, left_out=self.left_out, over=is_over)

    def _add(self, section: Section, size: int) -> None:
        if size:
            self.sizes[section] = self.sizes.get(section, 0) + size

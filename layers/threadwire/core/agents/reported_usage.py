"""The tokens that an A2A agent says it has used."""

from dataclasses import dataclass
from typing import NamedTuple

from pydantic import Field

from threadwire.core.agents.measurement import Usage
from threadwire.core.base import limits
from threadwire.core.base.ids import derived_id
from threadwire.core.base.model import Model


class ReportedModel(NamedTuple):
    """In the agent's own words. Either is empty if it does not say."""

    name: str = ""
    provider: str = ""


@dataclass(frozen=True, slots=True)
class Used:
    """One model call's tokens, or with no `call` the whole task's so far. It replaces an earlier report of the same."""

    usage: Usage
    model: ReportedModel
    call: str = ""


class _ModelUsage(Model):
    model: ReportedModel
    calls: dict[str, Usage] = Field(default_factory=dict)


class ReportedUsage(Model):
    """The reports of one task. Each has an id, because a task that is read again repeats them."""

    models: list[_ModelUsage] = Field(default_factory=list)
    is_cut: bool = False  # there were more than it can hold

    def add(self, used: Used) -> None:
        call = derived_id(used.call)[:10]
        known = next((each for each in self.models if each.model == used.model), None)
        is_full = sum(len(each.calls) for each in self.models) >= limits.REPORTED_CALLS
        if known and (call in known.calls or not is_full):
            known.calls[call] = used.usage
        elif known or is_full or len(self.models) >= limits.REPORTED_MODELS:
            self.is_cut = True
        else:
            self.models.append(_ModelUsage(model=used.model, calls={call: used.usage}))

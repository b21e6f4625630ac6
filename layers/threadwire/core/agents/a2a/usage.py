"""Token counts in an agent's metadata. A2A has no field for them, so each framework has its own."""

from collections.abc import Iterator

from threadwire.core.agents.a2a.dialects import adk
from threadwire.core.agents.a2a.values import as_list, as_object, as_text
from threadwire.core.agents.measurement import Usage
from threadwire.core.agents.reported_usage import ReportedModel, Used
from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.base.text import cut, one_line

USAGE_KEY = "threadwire.dev/usage"

# Agno passes on each provider's own count of input, and these leave their cache out of it.
_CACHE_APART = ("Anthropic", "AwsBedrock", "AzureFoundry", "VertexAI")


def usage_in(body: Json) -> Iterator[Used]:
    """What a task, an update or a message reports, in itself or in the messages and artifacts that it holds."""
    status = as_object(body.get("status"))
    inner = [
        *as_list(body.get("history")),
        *as_list(body.get("artifacts")),
        body.get("artifact"),
        status.get("message"),
    ]
    for holder in (*map(as_object, filter(None, inner)), body):
        if metadata := as_object(holder.get("metadata")):
            yield from _of_adk(holder, metadata)
            yield from _of_agno(metadata)
            yield from _of_the_task(metadata.get(USAGE_KEY) or as_object(metadata.get("execution")).get("usage"))


def _of_adk(holder: Json, metadata: Json) -> Iterator[Used]:
    """A count for each model call, in Gemini's terms. kagent has no event ids, so there the message names the call."""
    counts = as_object(adk.mark(metadata, "usage_metadata"))
    call = as_text(adk.mark(metadata, "event_id")) or as_text(holder.get("messageId"))
    names = ("promptTokenCount", "toolUsePromptTokenCount", "candidatesTokenCount", "thoughtsTokenCount")
    if call and (found := _counts(counts, *names, "cachedContentTokenCount")):
        prompt, tool_prompt, answer, thoughts, cached = found
        yield from _used(Usage(prompt + tool_prompt, answer + thoughts, cached), call=call)


def _of_agno(metadata: Json) -> Iterator[Used]:
    """The run's totals for each model, grouped by what the model was for."""
    for purpose, models in as_object(as_object(metadata.get("metrics")).get("details")).items():
        for model in map(as_object, as_list(models)[: limits.REPORTED_MODELS + 1]):
            if found := _counts(model, "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"):
                usage = Usage(*found)
                if model.get("provider") in _CACHE_APART:
                    usage = usage._replace(input=usage.input + usage.cached + usage.cache_written)
                yield from _used(usage, model.get("id"), model.get("provider"), call=as_text(purpose))


def _of_the_task(report: object) -> Iterator[Used]:
    """The task's total as Mastra gives it, to which an agent that writes our own key can add its model."""
    total = as_object(report)
    if found := _counts(total, "inputTokens", "outputTokens", "cachedInputTokens", "cacheCreationInputTokens"):
        yield from _used(Usage(*found), total.get("model"), total.get("provider"))


def _used(usage: Usage, model: object = "", provider: object = "", call: str = "") -> Iterator[Used]:
    if usage.cached + usage.cache_written <= usage.input:
        yield Used(usage, ReportedModel(_name(model), _name(provider)), call)


def _name(value: object) -> str:
    return cut(one_line(as_text(value)), limits.REPORTED_MODEL_UNITS, "…")


def _counts(report: Json, *names: str) -> list[int]:
    """A count that is left out is 0. There are none if all are 0, or if any is no count of tokens."""
    counts = []
    for value in (report.get(name) or 0 for name in names):
        number = float(value) if isinstance(value, bytes) else value  # protobuf writes 1 as 1.0
        if type(number) not in (int, float) or not 0 <= number <= limits.REPORTED_TOKENS:
            return []
        counts.append(int(number))
    return counts if any(counts) else []

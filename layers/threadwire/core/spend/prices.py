"""The dollars that tokens cost. None means that the price is unknown, and is never to be read as free.

The list prices are those that ship inside genai-prices. It fetches newer ones only if asked to, and nothing asks.
"""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

lazy import genai_prices  # loading its list takes a third of a second

from threadwire.core.agents.measurement import Usage
from threadwire.core.agents.reported_usage import ReportedModel
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.config.price import Price

_MILLION = 1_000_000


def of_hosted(model: LanguageModel, usage: Usage, at: float) -> float | None:
    if model.price:
        return _at_price(model.price, usage)
    if model.provider == "bedrock":  # an ARN ends in the id of its model, unless it is opaque
        return _listed(model.name.rpartition("/")[2], usage, at, provider_id="aws")
    if model.provider == "azure":
        return _listed(model.name, usage, at, provider_id="azure")
    name = model.name.removeprefix("models/")
    # A gateway's address is in no list, so the model then has the price that its maker asks.
    return _listed(name, usage, at, provider_api_url=model.base_url) or _listed(name, usage, at)


def of_reported(model: ReportedModel, price: Price | None, usage: Usage, at: float) -> float | None:
    if price:
        return _at_price(price, usage)
    return _listed(model.name, usage, at, provider_id=model.provider or None) if model.name else None


def _at_price(price: Price, usage: Usage) -> float:
    plain = max(usage.input - usage.cached - usage.cache_written, 0)
    read, write = (price.input if rate is None else rate for rate in (price.cache_read, price.cache_write))
    return (
        plain * price.input + usage.cached * read + usage.cache_written * write + usage.output * price.output
    ) / _MILLION


def _listed(model: str, usage: Usage, at: float, **provider: Any) -> float | None:
    """A model that the list has, but with no price for tokens, is unknown too."""
    with suppress(LookupError, ValueError):  # the second, for counts that contradict each other
        counts = genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=usage.output,
            cache_read_tokens=usage.cached,
            cache_write_tokens=usage.cache_written,
        )
        found = genai_prices.calc_price(
            counts, model, genai_request_timestamp=datetime.fromtimestamp(at, UTC), **provider
        )
        return float(found.total_price) or None
    return None

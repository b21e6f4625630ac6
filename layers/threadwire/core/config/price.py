"""What a model's tokens cost, where the price list does not know, or you pay another rate."""

from typing import Annotated

from pydantic import Field

from threadwire.core.config.resource import Section

PerMillionTokens = Annotated[float, Field(ge=0, le=10_000, allow_inf_nan=False)]


class Price(Section):
    """US dollars for a million tokens. Tokens that a cache reads or writes cost as `input`, unless they are given."""

    input: PerMillionTokens
    output: PerMillionTokens
    cache_read: PerMillionTokens | None = None
    cache_write: PerMillionTokens | None = None

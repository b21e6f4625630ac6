"""Usage and spend in words, for a terminal or a page to draw."""

from threadwire.core.base.text import counted
from threadwire.core.usage.spend import Figures, Spend

UNKNOWN = "unknown"
HEADINGS = ("Turns", "People", "Useful", "Not useful", "Tokens in", "Tokens out", "Cost")


def cells(figures: Figures) -> list[str]:
    """One for each of the `HEADINGS`."""
    votes, tokens = (figures.useful, figures.not_useful), (figures.input_tokens, figures.output_tokens)
    counts = (figures.turns, figures.people, *votes, *tokens)
    return [*(UNKNOWN if count is None else f"{count:,}" for count in counts), _cost(figures)]


def note(spend: Spend) -> str:
    if not spend.total.unpriced_turns:
        return ""
    return (
        f"The cost of {counted(spend.total.unpriced_turns, 'turn')} is unknown: the agent reported no tokens, or its "
        "model has no known price. You can give a model its price in the config."
    )


def _cost(figures: Figures) -> str:
    dollars = figures.known_dollars
    known = "<$0.01" if 0 < dollars < 0.01 else f"${dollars:,.2f}"
    if figures.dollars is not None:
        return known
    return f"{known} + {UNKNOWN}" if dollars else UNKNOWN

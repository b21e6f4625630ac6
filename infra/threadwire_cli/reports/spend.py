"""Usage and spend as a table, as JSON and as CSV."""

import csv
from collections.abc import Sequence
from typing import TextIO

from threadwire.core.base.ports import Json
from threadwire.core.base.text import printable
from threadwire.core.usage.spend import Figures, Grouping, Spend
from threadwire.core.usage.spend_table import HEADINGS, UNKNOWN, cells


def records(spend: Spend, by: Sequence[Grouping]) -> list[Json]:
    return [
        {str(grouping): value or None for grouping, value in zip(by, name, strict=True)} | figures._asdict()
        for name, figures in spend.rows.items()
    ]


def table(spend: Spend, by: Sequence[Grouping]) -> list[list[str]]:
    rows = [[heading.upper() for heading in (*by, *HEADINGS)]]
    rows += [[*(value or "-" for value in name), *cells(figures)] for name, figures in spend.rows.items()]
    if len(spend.rows) > 1:
        rows.append(["total", *[""] * (len(by) - 1), *cells(spend.total)])
    return rows


def write_csv(spend: Spend, by: Sequence[Grouping], out: TextIO) -> None:
    # Quoted, a name stays one cell where a spreadsheet splits at semicolons too.
    writer = csv.writer(out, quoting=csv.QUOTE_STRINGS)
    writer.writerow([*map(str, by), *Figures._fields])
    for name, figures in spend.rows.items():
        # A spreadsheet would add up an empty cell as 0.
        writer.writerow([*map(_as_text, name), *(UNKNOWN if figure is None else figure for figure in figures)])


def _as_text(name: str) -> str:
    """An agent chooses its model's name, and a spreadsheet runs a cell that starts with = + - or @, in any width."""
    text = printable(name)
    return text if not text or text[0].isalnum() else f"'{text}"

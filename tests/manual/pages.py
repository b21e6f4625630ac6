"""Reading the manual's Markdown."""

import re
from pathlib import Path

from threadwire.core.base import limits

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])
SOURCES = [path for folder in ("layers", "functions", "infra") for path in sorted((ROOT / folder).rglob("*.py"))]
_SCALES = {
    "KiB": limits.KIB,
    "MiB": limits.MIB,
    **dict.fromkeys(("min", "minute", "minutes"), limits.MINUTE),
    **dict.fromkeys(("h", "hour", "hours"), limits.HOUR),
    **dict.fromkeys(("d", "day", "days"), limits.DAY),
}


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def yaml_blocks(text):
    return re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)


def rows(text, column):
    """The rows of each table that has this column, as mappings from heading to cell."""
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        headings, _, *body = (re.split(r"\s*(?<!\\)\|\s*", line)[1:-1] for line in table.splitlines())
        if column in headings:
            yield from (dict(zip(headings, cells, strict=True)) for cells in body)


def quantity(number, unit):
    """In seconds or bytes."""
    return float(number.replace(",", "")) * _SCALES.get(unit, 1)

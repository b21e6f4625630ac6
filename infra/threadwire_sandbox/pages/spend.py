"""The report that `threadwire usage` prints, by Binding and by model."""

from collections.abc import Mapping
from html import escape

from threadwire.core.usage import spend_table
from threadwire.core.usage.spend import Grouping, Spend
from threadwire.usecases.operations.audit_log import AuditFilter
from threadwire.usecases.operations.spend import spend
from threadwire_sandbox.pages import text
from threadwire_sandbox.running import Running


def usage_and_spend(sandbox: Running, _: Mapping[str, str]) -> str:
    by_binding, by_model = (spend(sandbox.store, AuditFilter(), [by]) for by in (Grouping.BINDING, Grouping.MODEL))
    if not by_binding.rows:
        return "<p>No turn has ended yet.</p>"
    made_up = "The demo's prices are made up." if sandbox.options.is_demo else ""
    notes = "".join(f"<p>{escape(note)}</p>" for note in (spend_table.note(by_binding), made_up) if note)
    command = escape(f"threadwire usage --by binding model --sandbox {sandbox.url}")
    tables = _table("Binding", by_binding) + _table("Model", by_model)
    return (
        f'<section class="sheet">{tables}</section>{notes}<p class="command">In a terminal: <code>{command}</code></p>'
    )


def _table(subject: str, found: Spend) -> str:
    def row(tag: str, name: str, cells: list[str]) -> str:
        figures = "".join(f'<{tag} class="size">{escape(cell)}' for cell in cells)
        return f"<tr><{tag}>{escape(name)}{figures}</tr>"

    head = row("th", subject, list(spend_table.HEADINGS))
    body = "".join(
        row("td", name or "Not named", spend_table.cells(figures)) for (name,), figures in found.rows.items()
    )
    total = row("td", "Total", spend_table.cells(found.total))
    return f"{text.TABLE_OPEN}<thead>{head}</thead><tbody>{body}</tbody><tfoot>{total}</tfoot>{text.TABLE_CLOSE}"

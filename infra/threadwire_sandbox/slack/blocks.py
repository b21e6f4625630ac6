"""Block Kit's shapes and limits."""

import re
from collections.abc import Callable, Collection
from typing import Any

from threadwire_sandbox.slack import markup
from threadwire_sandbox.slack.arguments import Json, Refusal

MOST_BLOCKS = 50
MARKDOWN_UNITS = 12_000
MESSAGE_UNITS = 11_340  # of all the text of several blocks: the most below what Slack has been seen to refuse
TABLE_ROWS, TABLE_COLUMNS, TABLE_UNITS = 100, 20, 10_000
PLAN_TASKS = 50
TASK_STATUSES = ("pending", "in_progress", "complete", "error")

_OPTIONS = {"radio_buttons": 10, "checkboxes": 10, "static_select": 100, "multi_static_select": 100, "overflow": 5}
_CONTROLS = {"button", *_OPTIONS}
_RICH_PARTS = ("rich_text_section", "rich_text_preformatted", "rich_text_quote", "rich_text_list")
_TABLE_RULE = re.compile(r"^ *\|? *:?-+:? *\|[ :|-]*$((?:\n.*\|.*)*)", re.MULTILINE)  # and the rows under it


def units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def check(blocks: list[Any]) -> None:
    _need(isinstance(blocks, list) and len(blocks) <= MOST_BLOCKS, f"must be a list of at most {MOST_BLOCKS} blocks")
    try:
        for block in blocks:
            _need(block["type"] in _BLOCKS, f"unsupported block type: {block['type']}")
            _BLOCKS[block["type"]](block)
        _check_ids(blocks, "block_id")
    except (KeyError, TypeError, AttributeError) as error:
        raise Refusal("invalid_blocks", f"missing or malformed field: {error}") from None
    markdown = [block["text"] for block in blocks if block["type"] == "markdown"]
    if sum(map(units, markdown)) > MARKDOWN_UNITS or (len(blocks) > 1 and text_units(blocks) > MESSAGE_UNITS):
        raise Refusal("msg_blocks_too_long")
    tables = [rows for text in markdown for rows in _TABLE_RULE.findall(markup.prose(text))]
    _need(len(blocks) + len(tables) <= MOST_BLOCKS, f"the tables expand to more than {MOST_BLOCKS} blocks")
    _need(all(rows.count("\n") < TABLE_ROWS for rows in tables), f"a table has more than {TABLE_ROWS} rows")
    _need(not {"plan", "task_card"} <= {block["type"] for block in blocks}, "a plan cannot be beside a task card")


def text_units(blocks: Any) -> int:
    texts = (node.get(part) for node in markup.nodes(blocks) for part in ("text", "title"))
    return sum(units(text) for text in texts if isinstance(text, str))


def _need(holds: object, why: str) -> None:
    if not holds:
        raise Refusal("invalid_blocks", why)


def _string(value: Any, most: int, what: str) -> None:
    _need(isinstance(value, str) and 0 < units(value) <= most, f"{what} must have 1 to {most} characters")


def _text(node: Json, most: int, *, plain: bool = False) -> None:
    _need(node["type"] == "plain_text" or (node["type"] == "mrkdwn" and not plain), "wrong type of text object")
    option = "emoji" if node["type"] == "plain_text" else "verbatim"
    _need(set(node) <= {"type", "text", option}, "invalid additional property in a text object")
    _string(node["text"], most, "text")


def _several(items: Any, most: int) -> list[Json]:
    _need(isinstance(items, list) and 0 < len(items) <= most, f"must hold 1 to {most} items")
    return list(items)


def _check_ids(items: list[Json], name: str) -> None:
    ids = [item[name] for item in items if name in item]
    for id in ids:
        _string(id, 255, name)
    _need(len(set(ids)) == len(ids), f"{name} already exists")


def _button(button: Json) -> None:
    _text(button["text"], 75, plain=True)
    _need(button.get("style", "primary") in ("primary", "danger"), "style must be primary or danger")
    if "value" in button:
        _string(button["value"], 2000, "value")


def _options(element: Json) -> None:
    options = _several(element["options"], _OPTIONS[element["type"]])
    for option in options:
        _text(option["text"], 75, plain=element["type"] not in ("radio_buttons", "checkboxes"))
        _string(option["value"], 150, "an option's value")
    _check_ids(options, "value")


def _elements(elements: list[Json], allowed: Collection[str]) -> None:
    _check_ids(elements, "action_id")
    for element in elements:
        kind = element["type"]
        _need(kind in allowed, f"unsupported element here: {kind}")
        if "placeholder" in element:
            _text(element["placeholder"], 150, plain=True)
        if kind == "button":
            _button(element)
        elif kind in _OPTIONS:
            _options(element)
        elif kind == "feedback_buttons":
            for side in (element["positive_button"], element["negative_button"]):
                _button(side)
                _string(side["value"], 2000, "value")


def _section(block: Json) -> None:
    _need("text" in block or "fields" in block, "a section needs text or fields")
    if "text" in block:
        _text(block["text"], 3000)
    for field in _several(block["fields"], 10) if "fields" in block else ():
        _text(field, 2000)
    if "accessory" in block:
        _elements([block["accessory"]], {*_CONTROLS, "image"})


def _context(block: Json) -> None:
    for element in _several(block["elements"], 10):
        if element["type"] != "image":
            _text(element, 3000)


def _input(block: Json) -> None:
    _text(block["label"], 2000, plain=True)
    _elements([block["element"]], {"plain_text_input", *_OPTIONS} - {"overflow"})


def _rich_text(block: Json) -> None:
    _need(block["type"] == "rich_text" and block["elements"], "must be rich text with elements")
    for part in block["elements"]:
        _need(part["type"] in _RICH_PARTS, f"unsupported rich text element: {part['type']}")
        for leaf in markup.nodes(part["elements"]):
            if leaf.get("type") == "text":
                _need(leaf["text"].encode(errors="replace"), "a run of rich text must not be empty")


def _task_card(block: Json) -> None:
    _need(block["task_id"].strip() and block["title"].strip(), "a task card needs task_id and title")
    _need(block.get("status", "pending") in TASK_STATUSES, "unknown task status")
    for name in ("details", "output"):
        if name in block:
            _rich_text(block[name])


def _plan(block: Json) -> None:
    _need(block["title"].strip(), "a plan needs a title")
    for task in _several(block["tasks"], PLAN_TASKS):
        _task_card(task)
    _check_ids(block["tasks"], "task_id")


def _table(block: Json) -> None:
    for row in _several(block["rows"], TABLE_ROWS):
        for cell in _several(row, TABLE_COLUMNS):
            _need(cell["type"] in ("raw_text", "raw_number", "rich_text"), f"unsupported cell: {cell['type']}")
    _need(text_units(block) <= TABLE_UNITS, f"a table holds at most {TABLE_UNITS} characters")


_BLOCKS: dict[str, Callable[[Json], object]] = {
    "actions": lambda block: _elements(_several(block["elements"], 25), _CONTROLS - {"multi_static_select"}),
    "context": _context,
    "context_actions": lambda block: _elements(_several(block["elements"], 5), {"feedback_buttons", "icon_button"}),
    "divider": lambda block: None,
    "header": lambda block: _text(block["text"], 150, plain=True),
    "image": lambda block: _string(block["alt_text"], 2000, "alt_text"),
    "input": _input,
    "markdown": lambda block: _need(block["text"].strip(), "a markdown block needs text"),
    "plan": _plan,
    "rich_text": _rich_text,
    "section": _section,
    "table": _table,
    "task_card": _task_card,
}

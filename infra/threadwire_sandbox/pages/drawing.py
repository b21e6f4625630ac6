"""A message of the stand-in as HTML. Its controls are those of a form, named as a press names them."""

from html import escape

from threadwire_sandbox.pages import files, rich_text, text
from threadwire_sandbox.slack import Message
from threadwire_sandbox.slack.arguments import Json
from threadwire_sandbox.slack.directory import Directory
from threadwire_sandbox.slack.markup import decoded


def draw(message: Message, directory: Directory) -> str:
    return _Drawing(directory).message(message)


class _Drawing:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory

    def message(self, message: Message) -> str:
        parts = [*map(self._block, message.blocks)] or [self._paragraph(message.text)]
        parts += map(self._attachment, message.extras.get("attachments", ()))
        parts += map(files.draw, message.files)
        return "".join(parts)

    def _paragraph(self, mrkdwn: str) -> str:
        return f"<p>{text.mrkdwn(mrkdwn, self._directory)}</p>" if mrkdwn else ""

    def _attachment(self, attachment: Json) -> str:
        title = text.link(attachment.get("title_link", ""), text.plain(attachment.get("title", "")))
        body = self._paragraph(attachment.get("text", "")) + "".join(map(self._block, attachment.get("blocks", ())))
        return f'<div class="attachment" data-color="{escape(attachment.get("color", ""))}"><b>{title}</b>{body}</div>'

    def _block(self, block: Json) -> str:
        match block["type"]:
            case "markdown":
                return text.markdown(block["text"], self._directory)
            case "header":
                return f"<h3>{self._text(block['text'])}</h3>"
            case "section":
                texts = [block["text"]] if "text" in block else []
                paragraphs = "".join(f"<p>{self._text(each)}</p>" for each in [*texts, *block.get("fields", ())])
                return paragraphs + (self._control(block["accessory"], block) if "accessory" in block else "")
            case "context":
                return f'<p class="context">{" ".join(map(self._text, block["elements"]))}</p>'
            case "actions" | "context_actions":
                return f'<div class="actions">{"".join(self._control(each, block) for each in block["elements"])}</div>'
            case "input":
                control = self._control(block["element"], block)
                return f"<fieldset><legend>{self._text(block['label'])}</legend>{control}</fieldset>"
            case "task_card":
                return self._card(block)
            case "plan":
                return self._plan(block)
            case "rich_text" | "table":
                return rich_text.draw(block, self._directory)
            case "image" if "id" in block.get("slack_file", ()):
                return files.picture(block["slack_file"]["id"], block["alt_text"])
            case "divider":
                return "<hr>"
        return f'<p class="context">{self._text(block)}</p>'

    def _text(self, node: Json) -> str:
        if node["type"] == "mrkdwn":
            return text.mrkdwn(node["text"], self._directory)
        return text.plain(node.get("text") or node.get("alt_text", ""))

    def _plan(self, plan: Json) -> str:
        """Slack folds a plan's steps into one row."""
        tasks = plan.get("tasks", ())
        statuses = {task.get("status", "pending") for task in tasks}
        status = next((each for each in ("in_progress", "pending", "error") if each in statuses), "complete")
        title = plan["title"] if isinstance(plan["title"], str) else plan["title"]["text"]
        summary = f'<summary class="{status}">{_mark(status)}<b>{escape(title)}</b></summary>'
        return f'<details class="plan">{summary}{"".join(map(self._card, tasks))}</details>'

    def _card(self, card: Json) -> str:
        status = escape(card.get("status", "pending"))
        fields = "".join(rich_text.draw(card[name], self._directory) for name in ("details", "output") if name in card)
        return f'<div class="card {status}">{_mark(status)}<div><b>{escape(card["title"])}</b>{fields}</div></div>'

    def _control(self, element: Json, block: Json) -> str:
        name = escape(block.get("block_id") or element.get("action_id", ""))
        described = block.get("label") or element.get("placeholder") or {"text": "Your answer"}
        labelled = f'name="{name}" aria-label="{escape(decoded(described["text"]))}"'
        options = [(escape(option["value"]), self._text(option["text"])) for option in element.get("options", ())]
        match kind := element["type"]:
            case "button":
                return self._button(element, element, element.get("style", ""))
            case "feedback_buttons":
                sides = ("positive", "negative")
                return "".join(self._button(element, element[f"{side}_button"], f"vote {side}") for side in sides)
            case "radio_buttons" | "checkboxes":
                field = f'type="{"radio" if kind == "radio_buttons" else "checkbox"}" name="{name}"'
                return "".join(f'<label><input {field} value="{value}"> {label}</label>' for value, label in options)
            case "static_select" | "multi_static_select":
                listed = "".join(f'<option value="{value}">{label}</option>' for value, label in options)
                opening = '><option value="">Choose</option>' if kind == "static_select" else " multiple>"
                return f"<select {labelled}{opening}{listed}</select>"
            case "plain_text_input":
                if element.get("multiline"):
                    return f"<textarea {labelled}></textarea>"
                return f'<input {labelled} autocomplete="off">'
        return ""

    def _button(self, element: Json, face: Json, style: str) -> str:
        if "url" in face:
            return text.link(face["url"], self._text(face["text"]))
        names = f'data-action="{escape(element.get("action_id", ""))}" value="{escape(face.get("value", ""))}"'
        return f'<button class="{escape(style)}" {names}>{self._text(face["text"])}</button>'


def _mark(status: str) -> str:
    return f'<span class="status" role="img" aria-label="{status.replace("_", " ")}"></span>'

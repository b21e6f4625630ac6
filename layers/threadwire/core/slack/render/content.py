"""The Slack messages for each kind of content."""

import re
from collections.abc import Sequence

from threadwire.core.agents.files import File
from threadwire.core.base import limits
from threadwire.core.base.text import cut, one_line, well_formed
from threadwire.core.chat.content import AlertCard, Notice, PausePrompt, ThreadLink
from threadwire.core.slack.buttons import button
from threadwire.core.slack.links import permalink
from threadwire.core.slack.render.blocks import Block, Message, Rendered, actions, preview, rich_text, run
from threadwire.core.slack.render.notices import notice, ping, sentence_block
from threadwire.core.slack.render.prompts import prompt_messages
from threadwire.core.thread.posts import Reduction

_HOST = re.compile(r"https?://([\w.:-]+)(?:[/?#]\S*)?", re.ASCII)
_QUOTE_UNITS = _ALT_TEXT_UNITS = 2000
_NOT_ATTACHED = (
    "These files from the agent could not be attached: they are empty, or Slack refused them. "
    "You can ask for their content as text."
)


def content_messages(
    content: Notice | PausePrompt | AlertCard, *, may_attach: bool = True, reduction: Reduction = Reduction.NONE
) -> Rendered:
    if isinstance(content, PausePrompt):
        return prompt_messages(content, may_attach=may_attach, reduction=reduction)
    message = _notice(content) if isinstance(content, Notice) else _alert_card(content, reduction)
    if content.buttons:
        message.blocks.append(actions(*(button(*each) for each in content.buttons)))
    return Rendered([message])


def files_left_out(files: Sequence[File]) -> Rendered:
    """What follows an agent's files: nothing, unless Slack did not take them all."""
    if not files:
        return Rendered([], file_first=True)
    names = "\n".join(cut(one_line(file.name), limits.HEADING_UNITS, "…") for file in files)
    return Rendered([_notice(Notice(sentence=_NOT_ATTACHED, quote=names))], file_first=True)


def link_notice(sentence: str, url: str) -> Message:
    """The link shows its real host. One whose host is not plain to see is left out."""
    message = notice(sentence)
    if link := _host_link(url):
        message.blocks.append(rich_text(link))
    return message


def _host_link(url: str) -> Block | None:
    if not (host := _HOST.fullmatch(url)):
        return None
    return {"type": "rich_text_section", "elements": [{"type": "link", "url": url, "text": f"Open at {host[1]}"}]}


def _notice(content: Notice) -> Message:
    is_ping = content.users or content.groups
    message = ping(content.users, content.groups, content.sentence) if is_ping else notice(content.sentence)
    if content.quote.strip():
        message.blocks.append(rich_text(run(cut(content.quote, _QUOTE_UNITS, "…"), "quote")))
    if content.links:
        message.blocks.append(rich_text(*map(_thread_link, content.links)))
    return message


def _thread_link(link: ThreadLink) -> Block:
    label = cut(well_formed(one_line(link.label)), limits.HEADING_UNITS, "…") or "Open the thread"
    element = {"type": "link", "url": permalink(link.thread.channel, link.thread.root), "text": label}
    return {"type": "rich_text_section", "elements": [element]}


def _alert_card(card: AlertCard, reduction: Reduction) -> Message:
    title = f"{'🔴' if card.is_firing else '✅'} {card.title}"
    parts = [run(title, style="bold")]
    if card.body:
        parts.append(run(cut(card.body, limits.ALERT_CARD_UNITS), "preformatted"))
    if link := _host_link(card.link):
        parts.append(link)
    blocks = [rich_text(*parts)]
    if card.image and reduction is Reduction.NONE:
        alt_text = cut(well_formed(one_line(card.image.alt)), _ALT_TEXT_UNITS, "…") or "Graph"
        blocks.append({"type": "image", "slack_file": {"id": card.image.id}, "alt_text": alt_text})
    if card.sentence:
        blocks.append(sentence_block(card.sentence))
    return Message(text=preview(title), blocks=blocks)

"""The Slack messages for each kind of content."""

import re

from threadwire.core.base import limits
from threadwire.core.base.text import cut, one_line, well_formed
from threadwire.core.chat.content import AlertCard, Content, Notice, PausePrompt, ThreadLink
from threadwire.core.slack.buttons import button
from threadwire.core.slack.links import permalink
from threadwire.core.slack.render.blocks import Block, Message, Rendered, actions, preview, rich_text, run
from threadwire.core.slack.render.notices import notice, ping, sentence_block
from threadwire.core.slack.render.prompts import prompt_messages
from threadwire.core.thread.posts import Reduction

_HOST = re.compile(r"https?://([\w.:-]+)(?:[/?#]\S*)?", re.ASCII)


def content_messages(content: Content, *, may_attach: bool = True, reduction: Reduction = Reduction.NONE) -> Rendered:
    if isinstance(content, PausePrompt):
        return prompt_messages(content, may_attach=may_attach, reduction=reduction)
    message = _notice(content) if isinstance(content, Notice) else _alert_card(content)
    if content.buttons:
        message.blocks.append(actions(*(button(*each) for each in content.buttons)))
    return Rendered([message])


def _notice(content: Notice) -> Message:
    is_ping = content.users or content.groups
    message = ping(content.users, content.groups, content.sentence) if is_ping else notice(content.sentence)
    if content.links:
        message.blocks.append(rich_text(*map(_thread_link, content.links)))
    return message


def _thread_link(link: ThreadLink) -> Block:
    label = cut(well_formed(one_line(link.label)), limits.HEADING_UNITS, "…") or "Open the thread"
    element = {"type": "link", "url": permalink(link.thread.channel, link.thread.root), "text": label}
    return {"type": "rich_text_section", "elements": [element]}


def _alert_card(card: AlertCard) -> Message:
    title = f"{'🔴' if card.is_firing else '✅'} {card.title}"
    parts = [run(title, style="bold")]
    if card.body:
        parts.append(run(cut(card.body, limits.ALERT_CARD_UNITS), "preformatted"))
    if host := _HOST.fullmatch(card.link):
        link = {"type": "link", "url": card.link, "text": f"Open at {host[1]}"}
        parts.append({"type": "rich_text_section", "elements": [link]})
    remark = [sentence_block(card.sentence)] if card.sentence else []
    return Message(text=preview(title), blocks=[rich_text(*parts), *remark])

"""The Slack message for each kind of content."""

import re

from threadwire.core.base import limits
from threadwire.core.base.text import cut
from threadwire.core.chat.content import AlertCard, Content, Notice, PausePrompt
from threadwire.core.slack.buttons import button
from threadwire.core.slack.render.blocks import Message, actions, preview, rich_text, run
from threadwire.core.slack.render.notices import notice, ping, sentence_block
from threadwire.core.slack.render.prompts import prompt_message

_HOST = re.compile(r"https?://([\w.:-]+)(?:[/?#]\S*)?", re.ASCII)


def content_message(content: Content) -> Message:
    if isinstance(content, PausePrompt):
        return prompt_message(content.pause, content.ref, ending=content.ending)
    message = _notice(content) if isinstance(content, Notice) else _alert_card(content)
    if content.buttons:
        message.blocks.append(actions(*(button(*each) for each in content.buttons)))
    return message


def _notice(content: Notice) -> Message:
    if content.users or content.groups:
        return ping(content.users, content.groups, content.sentence)
    return notice(content.sentence)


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

"""Threadwire's own sentences. They are trusted mrkdwn, and only a ping notifies anyone."""

import re
from collections.abc import Iterable

from threadwire.core.base.text import cut
from threadwire.core.slack.markup import plain
from threadwire.core.slack.render.blocks import Block, Message, markdown, mrkdwn, preview
from threadwire.core.slack.render.markdown import inert, pieces

_SENTENCE_UNITS = 3000
_MENTION = re.compile(r"<(?:@|!(?!date\^))")
_MRKDWN = re.compile(r"<!date\^[^<>|]*+\|([^<>]*+)>|<[^<>]*+>|(?<![\w*])\*([^*\n\[\]\\]++)\*(?![\w*])|([\[\]\\])")
_NAME = re.compile(r"(?<![\w.+/@=-])@([\w.-]++)(?![@/])")


def sentence_block(sentence: str) -> Block:
    """A sentence as a markdown block: the one place where a mention is drawn and is known not to notify."""
    return markdown(_MRKDWN.sub(_as_markdown, cut(sentence, _SENTENCE_UNITS)))


def _as_markdown(found: re.Match[str]) -> str:
    date, bold, special = found.groups()
    if special:
        return "\\" + special
    return f"**{bold}**" if bold else date or found[0]


def sentence_text(sentence: str) -> str:
    """A sentence as top-level text, where a mention would notify."""
    return preview(plain(sentence))


def notice(sentence: str) -> Message:
    return Message(text=sentence_text(sentence), blocks=[_block(sentence, quiet=bool(_MENTION.search(sentence)))])


def ping(user_ids: Iterable[str], group_ids: Iterable[str], sentence: str) -> Message:
    """Notifies those given, and nobody whom `sentence` names."""
    mentions = [*(f"<@{user}>" for user in user_ids), *(f"<!subteam^{group}>" for group in group_ids)]
    return Message(
        text=" ".join([*mentions, sentence_text(sentence)]).strip(),
        blocks=[_block(" ".join([*mentions, sentence]).strip(), quiet=bool(_MENTION.search(sentence)))],
    )


def _block(sentence: str, *, quiet: bool) -> Block:
    return sentence_block(sentence) if quiet else {"type": "section", "text": mrkdwn(sentence)}


def declared_mentions(text: str, names: Iterable[str], limit: int) -> list[str]:
    """The first `limit` of `names` that an agent's prose addresses as `@name`, each once."""
    declared = {name.casefold(): name for name in names}
    if not declared or "@" not in text:
        return []
    prose = "".join(" " if code else piece for piece, code in pieces(inert(text)[0]))
    written = (name.rstrip(".-").casefold() for name in _NAME.findall(prose))
    return list(dict.fromkeys(declared[name] for name in written if name in declared))[:limit]
